/* The audit tests that ship with feint. docs/audit-method.md has their methods. */
#ifndef AUDIT_TEST_TESTS_H
#define AUDIT_TEST_TESTS_H

#include <feint/audit_test.h>

extern const feint_plugin deletion_plugin, swap_plugin, attention_zeroing_plugin,
    substitution_plugin, discovery_plugin;

/* The interfaces of a test whose findings stand beside the verdict. */
#define SHIPPED_TEST(further_flags, ...)                                                           \
    FEINT_INTERFACES(FEINT_INTERFACE(                                                              \
        FEINT_AUDIT_TEST,                                                                          \
        (&(const feint_audit_test){.size = sizeof(feint_audit_test),                               \
                                   .flags = FEINT_TEST_TOP_LEVEL | (further_flags),                \
                                   __VA_ARGS__})))

#endif
