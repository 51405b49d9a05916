# The sources of the cuda back end and the nccl collective, built again for this processor and
# linked to doubles of NVIDIA's libraries. They land in emulated/, where the host does not look.
if(NOT TARGET backend.cuda OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(STATUS "Emulated GPU tests: off, since they need the CUDA toolkit and x86-64")
  add_skipped_test(emulated "the emulated GPU tests need the CUDA toolkit and x86-64")
  return()
endif()

set(emulated ${PROJECT_BINARY_DIR}/emulated)
set(backend ${PROJECT_SOURCE_DIR}/plugins/backend/cuda)
set(collective ${PROJECT_SOURCE_DIR}/plugins/collective/nccl)
set(kernels ${PROJECT_SOURCE_DIR}/kernels/cuda)
include_directories(. ${backend} ${kernels})

add_library(cuda_doubles SHARED doubles/cards.c doubles/cublas.c doubles/device.c doubles/grid.c
            doubles/memory.c doubles/streams.c)
target_link_libraries(cuda_doubles PUBLIC cuda_headers feint::headers)
target_link_options(cuda_doubles PRIVATE LINKER:-Bsymbolic-functions)
target_compile_options(cuda_doubles PRIVATE -fcf-protection=none) # fibers switch stacks by hand
set_target_properties(cuda_doubles PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${emulated})
if(TARGET collective.nccl)
  target_sources(cuda_doubles PRIVATE doubles/nccl.c)
  target_include_directories(cuda_doubles SYSTEM PUBLIC ${NCCL_INCLUDE_DIR})
endif()

function(compile_kernels_as_c)
  list(FILTER ARGN INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE C
                              COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/shim.h")
endfunction()

file(GLOB backend_sources CONFIGURE_DEPENDS ${backend}/*.c ${kernels}/*.cu)
file(GLOB collective_sources CONFIGURE_DEPENDS ${collective}/*.c)
compile_kernels_as_c(${backend_sources})
add_library(emulated_backend OBJECT ${backend_sources} shared_memory.c)
target_link_libraries(emulated_backend PRIVATE cuda_doubles feint_support)

function(add_emulated_plugin name)
  feint_add_plugin(emulated-${name} ${ARGN})
  target_link_libraries(emulated-${name} PRIVATE cuda_doubles feint_support)
  set_target_properties(emulated-${name} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${emulated})
  add_dependencies(emulated emulated-${name})
endfunction()

# emulated/NAME.so is a plugin in whose `source` the text `right` has become `wrong`.
function(plant_fault name source right wrong)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REPLACE "${right}" "${wrong}" faulty "${text}")
  if(faulty STREQUAL text)
    message(FATAL_ERROR "Cannot plant ${name}: ${source} no longer says '${right}'")
  endif()
  cmake_path(GET source EXTENSION extension)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name}${extension})
  file(GENERATE OUTPUT ${copy} CONTENT "${faulty}")
  compile_kernels_as_c(${copy})
  if(source IN_LIST backend_sources)
    file(RELATIVE_PATH replaced ${PROJECT_SOURCE_DIR} ${source})
    set(rest "$<FILTER:$<TARGET_OBJECTS:emulated_backend>,EXCLUDE,/${replaced}\\.o$>")
  else()
    set(rest ${collective_sources})
    list(REMOVE_ITEM rest ${source})
  endif()
  add_emulated_plugin(${name} ${copy} ${rest})
  set_target_properties(emulated-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Runs a program of tests/gpu on the emulated plugins.
function(add_emulated_test name)
  register_test(emulated-${name} test-gpu-${name})
  set_tests_properties(emulated-${name} PROPERTIES ENVIRONMENT
    "FEINT_TEST_BACKEND=${emulated}/backend.cuda.so;FEINT_TEST_COLLECTIVE=${emulated}/collective.nccl.so")
endfunction()

add_custom_target(emulated)
add_emulated_plugin(backend.cuda $<TARGET_OBJECTS:emulated_backend>)
add_emulated_test(backend)
add_emulated_test(models)
register_test(emulated-families test-oracle-families ${emulated}/backend.cuda.so)
register_test(emulated-explainers test-oracle-explainers ${emulated}/backend.cuda.so)
register_test(emulated-prefixes test-oracle-prefixes ${emulated}/backend.cuda.so)

plant_fault(dropped-barrier ${kernels}/recurrence.cu
            "__syncthreads(); /* every state is written */" "")
plant_fault(dropped-tile-barrier ${kernels}/self_attention.cu
            "__syncthreads(); /* the tiles to mix are full */" "")
plant_fault(swapped-strides ${backend}/products.c
            "a_stride = (int)a.values.stride, b_stride = (int)b.values.stride"
            "a_stride = (int)b.values.stride, b_stride = (int)a.values.stride")
plant_fault(stale-weights ${backend}/products.c
            "weight->version == view->version" "weight->version != 0")
plant_fault(racing-writes ${backend}/chain.c "earlier->writes || later_writes"
            "earlier->writes || (later_writes && false)")
plant_fault(racing-blocks ${backend}/chain.c "owners != owners_of(held, b, segments)"
            "!owners_of(held, b, segments)")
plant_fault(missing-sync ${backend}/memory.c
            "check(self, cudaStreamSynchronize(stream)," "check(self, cudaSuccess,")
plant_fault(overrun-ring ${backend}/memory.c
            "cudaEventSynchronize(ring->drained[ring->chunk])" "cudaSuccess")

if(TARGET collective.nccl)
  add_emulated_plugin(collective.nccl ${collective_sources})
  add_emulated_test(nccl)
  plant_fault(early-sum ${collective}/nccl.c
              "cudaStreamWaitEvent(self->stream, self->ready, 0)" "cudaSuccess")
  plant_fault(late-sum ${collective}/nccl.c
              "cudaStreamWaitEvent(self->queue->stream, self->summed, 0)" "cudaSuccess")
  plant_fault(one-host-id ${collective}/sharing.c "NCCL_HOSTID" "NCCL_UNREAD")
endif()

add_cmocka_test(emulator-faults faults.c)
add_cmocka_test(emulator-strictness strictness.c)
target_link_libraries(test-emulator-strictness PRIVATE cuda_doubles)
add_cmocka_test(emulator-steady steady.c)
target_link_libraries(test-emulator-steady PRIVATE cuda_doubles gpu_tests)
