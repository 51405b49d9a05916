set(tests ${PROJECT_SOURCE_DIR}/plugins/audit-test) # whose arithmetic is also tested alone
feint_add_plugin(tapless tapless.c)

add_cmocka_test(audit-statistics statistics.c ${tests}/bootstrap.c)
add_cmocka_test(audit-command command.c)
target_compile_definitions(test-audit-command PRIVATE TAPLESS="$<TARGET_FILE:tapless>")
add_dependencies(test-audit-command tapless)

add_cmocka_test(audit-substitution substitution.c)
add_cmocka_test(audit-rule rule.c ${tests}/evidence.c)
add_cmocka_test(audit-attributes attributes.c)

feint_add_plugin(recorder recorder.c)
add_cmocka_test(audit-work work.c recorded.c)
add_cmocka_test(audit-ranks ranks.c recorded.c ../ranks/launch_modes.c)
foreach(test IN ITEMS test-audit-work test-audit-ranks)
  target_link_libraries(${test} PRIVATE oracle_rig)
  target_compile_definitions(${test} PRIVATE RECORDER="$<TARGET_FILE:recorder>"
                             MPIRUN="$<$<TARGET_EXISTS:collective.mpi>:${MPIEXEC_EXECUTABLE}>")
  add_dependencies(${test} recorder)
endforeach()
