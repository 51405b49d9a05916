/* An audit's test plugins: the host's side of <feint/audit_test.h>. */
#ifndef AUDIT_TESTS_H
#define AUDIT_TESTS_H

#include <feint/audit_test.h>

#include "audit/changes_file.h"
#include "audit/counterfactuals.h"
#include "audit/probe.h"

/* What the tests work on. All of it outlives them. */
typedef struct test_inputs {
    predictor predictor;
    audit_target target;
    const decision_list *marked;
    const attribute *pairs; /* of `audit.swap`; may be NULL */
    const counterfactuals *attributes;
    int64_t attribute_count;
    const char *const *texts;
    int64_t text_count;
    uint64_t seed;
    double margin;
    bool stops_early;
    changes_file *changes; /* may be NULL */
} test_inputs;

typedef struct audit_test audit_test;

/* Starts zeroed. */
typedef struct test_set {
    LIST(audit_test *) list;
    config *shipped; /* the sections of the tests that the run does not name */
} test_set;

/* Takes over an open test. The label outlives the set. */
void tests_adopt(test_set *into, stage *instance, const char *label);

/* The run's [audit-test.LABEL] sections, and the shipped tests whose names are no label there,
 * unless they run only on request. `offers` are FEINT_NEEDS_... bits. Close the set even on
 * failure. */
feint_status tests_open(const config *run, uint32_t offers, stage_context *context,
                        test_set *opened);
void tests_close(test_set *open);

/* Runs them all. Besides their own members, `findings` gains "examples", "decisions", "attention",
 * "base", "stopped_early", and "reasons": by label, why each test that finds reliance does so. */
feint_status tests_run(test_set *tests, const test_inputs *inputs, json_t *findings);

#endif
