# Tests of the real plugins, which skip what needs a GPU where there is none. tests/emulator runs
# the same programs on the emulated plugins.
if(TARGET backend.cuda)
  add_cmocka_test(gpu-backend backend.c subject.c)
endif()
if(TARGET collective.nccl)
  add_cmocka_test(gpu-nccl nccl.c subject.c)
endif()
