# Tests of the real plugins, which skip what needs a GPU where there is none. tests/emulator runs
# the same programs on the emulated plugins.
if(TARGET backend.cuda)
  add_library(gpu_tests STATIC subject.c tasks.c)
  target_link_libraries(gpu_tests PUBLIC test_support oracle_rig)
  foreach(name IN ITEMS backend models)
    add_cmocka_test(gpu-${name} ${name}.c)
    target_link_libraries(test-gpu-${name} PRIVATE gpu_tests)
  endforeach()
endif()
if(TARGET collective.nccl)
  add_cmocka_test(gpu-nccl nccl.c)
  target_link_libraries(test-gpu-nccl PRIVATE gpu_tests)
endif()
