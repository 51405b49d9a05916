add_custom_target(bench)

function(add_bench_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE feint_cpu_kernels OpenMP::OpenMP_C ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(bench ${name})
endfunction()

add_bench_program(fma-peak peak.c)

# Not oneDNN's own CMake package: Debian's asks for OpenCL's development files.
find_path(DNNL_INCLUDE_DIR dnnl.h)
find_library(DNNL_LIBRARY dnnl)
if(DNNL_INCLUDE_DIR AND DNNL_LIBRARY)
  add_bench_program(product-bench products.c ${DNNL_LIBRARY})
  target_include_directories(product-bench SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
endif()
