add_shipped_plugin(collective.relay relay.c)
target_compile_options(collective.relay PRIVATE -O3) # so that the sum is vectorised
