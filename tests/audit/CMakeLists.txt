feint_add_plugin(tapless tapless.c)

add_cmocka_test(audit-statistics statistics.c ${PROJECT_SOURCE_DIR}/plugins/audit-test/bootstrap.c)
add_cmocka_test(audit-command command.c)
target_compile_definitions(test-audit-command PRIVATE TAPLESS="$<TARGET_FILE:tapless>")
add_dependencies(test-audit-command tapless)
