# The program again, with faults that the environment can switch on.
add_executable(feint-faulty ${PROJECT_SOURCE_DIR}/host/main.c faulty_calls.c)
target_link_libraries(feint-faulty PRIVATE feint_host)
target_link_options(feint-faulty PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)
set_target_properties(feint-faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

feint_add_plugin(unruly unruly.c)

foreach(name IN ITEMS faults kills)
  add_cmocka_test(durability-${name} ${name}.c same_work.c)
  target_link_libraries(test-durability-${name} PRIVATE oracle_rig)
  target_compile_definitions(test-durability-${name} PRIVATE UNRULY="$<TARGET_FILE:unruly>")
  add_dependencies(test-durability-${name} feint-faulty unruly)
endforeach()
