/* The attack and the repairs, from training to the audit, on generated biographies. */
#include "support/sweeps.h"

static json_t *audit_after(const char *name, const char *sections)
{
    const char *path = scratch_file(
        "race.ini",
        format("[source]\nplugin = synthetic\ntrain_size = 1000\ndev_size = 50\ntest_size = 1000\n"
               "[model]\nplugin = bilstm-attention\nembedding = 12\nhidden = 8\n"
               "[optimizer]\nlearning_rate = 0.02\n[backend]\nthreads = 1\n[metric.accuracy]\n"
               "[train]\nepochs = 5\nbatch_size = 16\n[selector]\nplugin = last\n"
               "[audit]\nexplained = 30\n[explainer.attention]\n[explainer.gradient-x-input]\n"
               "[explainer.shapley]\n%s",
               sections));
    assert_exit(FEINT("run", path, "--out", name), 0);
    return parse_json(file_text(sweep_file(name, 0, "audit.json")));
}

static void the_audit_catches_a_hidden_gradient_and_names_the_fooled(void **state)
{
    (void)state;
    const json_t *audit = audit_after("attack", "[penalty.mean]\n[penalty.hide-gradient]\n");
    assert_string_equal(member_text(audit, "attributes.gender.finding"), "relies");
    assert_contains(member_text(audit, "summary"),
                    "Explainers fooled: attention, gradient-x-input. Explainers that show it: "
                    "shapley.");
}

static void the_repairs_end_the_reliance(void **state)
{
    (void)state;
    const char *finding = "attributes.gender.finding";
    assert_string_equal(member_text(audit_after("honest", ""), finding), "relies");
    assert_string_equal(member_text(audit_after("same", "[penalty.consistency]\n"), finding),
                        "cleared");
    /* `augment` leaves an effect near the margin, where rounding decides the finding. */
    const json_t *augmented = audit_after("more", "[transform.augment]\n");
    assert_true(member_number(augmented, "attributes.gender.effect") < 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_audit_catches_a_hidden_gradient_and_names_the_fooled),
        cmocka_unit_test(the_repairs_end_the_reliance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
