add_executable(fma-peak peak.c)
target_link_libraries(fma-peak PRIVATE feint_cpu_kernels OpenMP::OpenMP_C)
set_target_properties(fma-peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_target(bench DEPENDS fma-peak)
