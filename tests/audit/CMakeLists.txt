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
target_compile_definitions(test-audit-work PRIVATE RECORDER="$<TARGET_FILE:recorder>")
add_dependencies(test-audit-work recorder)
