feint_add_plugin(described described.c)
set_target_properties(described PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/pipeline/described)

foreach(topic files sweeps saving)
  add_cmocka_test(pipeline-${topic} ${topic}.c loading.c)
  add_dependencies(test-pipeline-${topic} described)
endforeach()
