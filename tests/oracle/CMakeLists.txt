add_library(oracle_rig STATIC rig.c stored.c)
target_link_libraries(oracle_rig PUBLIC test_support)

foreach(name IN ITEMS agreement bert checkpoints explainers models)
  add_cmocka_test(oracle-${name} ${name}.c)
  target_link_libraries(test-oracle-${name} PRIVATE oracle_rig)
endforeach()
