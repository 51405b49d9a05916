add_library(page_sweeps STATIC sweeps.c)
target_link_libraries(page_sweeps PUBLIC test_support m)

foreach(name audits browser explainers markup)
  add_cmocka_test(page-${name} ${name}.c)
  target_link_libraries(test-page-${name} PRIVATE page_sweeps)
endforeach()
