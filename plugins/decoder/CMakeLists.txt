add_shipped_plugin(decoders decoders.c search.c hypotheses.c draw.c beam.c)

# Lets the compiler vectorise the loops over the vocabulary.
set_source_files_properties(draw.c PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
