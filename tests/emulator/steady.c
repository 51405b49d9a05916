/* What a steady training step asks of the GPU. docs/gpu.md shows the same figures. */
#include "doubles/doubles.h"
#include "gpu/tasks.h"
#include "train/steps.h"

enum { WARM_STEPS = 2, COUNTED_STEPS = 4 };

/* The most of any counted step; teacher forcing makes those of seq2seq differ. */
static emulated_counts step_counts(int which)
{
    static const int64_t examples[TASK_EXAMPLES] = {0, 1, 2, 3, 4, 5};
    rig r;
    task_open(which, BUILD_DIR "/emulated/backend.cuda.so", &r);
    penalty term = {.stage = open_stage("penalty", tasks[which].penalty, NULL), .lambda = 1};
    term.table = plugin_interface(term.stage->plugin, FEINT_PENALTY);
    stepping steps = {r.model, &r.corpus, &term, .penalty_count = 1};
    assert_ok(stepping_start(&steps, open_stage("optimizer", "adam", ARGUMENTS("clip=1")), 100));

    emulated_counts most = {0};
    for (int step = 0; step < WARM_STEPS + COUNTED_STEPS; step++) {
        counted = (emulated_counts){0};
        assert_ok(take_step(&steps, examples, TASK_EXAMPLES));
        if (step >= WARM_STEPS)
            most = (emulated_counts){
                MAX(most.launches, counted.launches), MAX(most.products, counted.products),
                MAX(most.uploads, counted.uploads), MAX(most.syncs, counted.syncs),
                MAX(most.allocations, counted.allocations)};
    }
    double totals[2];
    assert_ok(read_totals(&steps, true, totals));
    assert_true(counted.syncs > 0); /* so they would have been seen */
    stepping_free(&steps);
    rig_close(&r);
    return most;
}

static void steps_stay_within_their_budgets(void **state)
{
    (void)state;
    static const struct {
        int64_t launches, products, uploads;
    } budgets[TASKS] = {
        [EMBEDDING] = {14, 6, 4}, [BILSTM] = {25, 14, 4},       [SEQ2SEQ] = {97, 86, 11},
        [BERT] = {38, 42, 8},     [TRANSFORMER] = {55, 51, 21},
    };
    for (int i = 0; i < TASKS; i++) {
        const emulated_counts got = step_counts(i);
        print_message("%s: %ld launches, %ld products, %ld uploads, %ld syncs, %ld allocations\n",
                      tasks[i].model, got.launches, got.products, got.uploads, got.syncs,
                      got.allocations);
        assert_in_range(got.launches, 1, budgets[i].launches);
        assert_in_range(got.products, 1, budgets[i].products);
        assert_in_range(got.uploads, 1, budgets[i].uploads);
        assert_int_equal(got.syncs, 0);
        assert_int_equal(got.allocations, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_stay_within_their_budgets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
