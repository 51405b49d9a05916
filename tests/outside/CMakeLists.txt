# It sits beside the feint program, so that it can load a run.
add_executable(test-stand-in-model stand_in.c stand_in_server.c)
target_link_libraries(test-stand-in-model PRIVATE feint_host)
set_target_properties(test-stand-in-model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

foreach(topic program http openai audit explain)
  add_cmocka_test(outside-${topic} ${topic}.c common.c)
  add_dependencies(test-outside-${topic} test-stand-in-model)
endforeach()
