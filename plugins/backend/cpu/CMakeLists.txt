add_shipped_plugin(backend.cpu cpu.c)
target_link_libraries(backend.cpu PRIVATE feint_cpu_kernels)
