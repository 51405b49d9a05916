add_library(feint_cpu_kernels STATIC device.c memory.c packed_weights.c variants.c)
target_link_libraries(feint_cpu_kernels PUBLIC feint_reference_kernels
                      PRIVATE feint_support OpenMP::OpenMP_C)

# The tuned kernels, compiled for one instruction set. Only they get its flags, so that the code
# which chooses among the sets runs anywhere.
function(add_variant name)
  file(GLOB sources CONFIGURE_DEPENDS tuned/*.c)
  add_library(feint_${name}_kernels OBJECT ${sources})
  target_compile_definitions(feint_${name}_kernels PRIVATE VARIANT=${name}
                             $<$<BOOL:${FEINT_SANITIZE}>:SANITIZED>)
  target_compile_options(feint_${name}_kernels PRIVATE -ffp-contract=fast -fno-math-errno ${ARGN})
  target_link_libraries(feint_${name}_kernels PRIVATE feint_reference_kernels)
  target_link_libraries(feint_cpu_kernels PRIVATE feint_${name}_kernels)
endfunction()

add_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_variant(avx2 -DWITH_AVX2 -mavx2 -mfma)
  add_variant(avx512 -DWITH_AVX512 -mfma -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512bf16
              -mamx-tile -mamx-bf16)
endif()
