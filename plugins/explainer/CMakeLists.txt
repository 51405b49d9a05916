add_shipped_plugin(explainers explainers.c gradients.c lime.c rollout.c shapley.c)
set_source_files_properties(gradients.c PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
