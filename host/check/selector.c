#include <feint/random.h>
#include <feint/selector.h>
#include <inttypes.h>
#include <math.h>

#include "base/names.h"
#include "check/context.h"

enum { HISTORIES = 200, EPOCHS = 8 };

/* Random values for the keys that the selector asked for, with many ties and a few gaps. */
typedef struct history {
    feint_history table;
    uint64_t key;
    names *wished;
} history;

typedef struct requested_keys {
    feint_wishes table;
    names *keys;
} requested_keys;

static void wish_metric(const feint_wishes *wishes, const char *key)
{
    names_add(((const requested_keys *)wishes)->keys, key);
}

static void wish_baseline(const feint_wishes *wishes)
{
    (void)wishes;
}

static double draw_value(const history *past, const char *key, int64_t epoch)
{
    const int64_t drawn =
        feint_random_below(feint_random_key(past->key, hash_text(key)), (uint64_t)epoch, 10);
    return drawn == 0 || names_find(past->wished, key) < 0 ? NAN : 90.0 + (double)drawn;
}

static double value(const feint_history *table, const char *key, int64_t epoch)
{
    return epoch < 1 || epoch > table->epochs ? NAN
                                              : draw_value((const history *)table, key, epoch);
}

static double baseline(const feint_history *table, const char *key)
{
    return table->run & FEINT_RUN_PENALISED ? draw_value((const history *)table, key, 0) : NAN;
}

static int32_t lower_is_better(const feint_history *table, const char *key)
{
    return (int32_t)(feint_random_key(((const history *)table)->key, hash_text(key)) & 1);
}

static feint_status choose(stage *selector, const history *past, int64_t *epoch)
{
    const feint_selector *table = plugin_interface(selector->plugin, FEINT_SELECTOR);
    feint_choice choice = {.size = sizeof choice};
    FEINT_TRY(CALL(selector, table->choose(selector->self, &past->table, &choice)));
    *epoch = choice.epoch;
    return FEINT_OK;
}

static feint_status follow_history(check_context *test, history *past)
{
    stage *steady, *resumed;
    FEINT_TRY(check_context_open(test, &steady));
    const feint_selector *table = plugin_interface(steady->plugin, FEINT_SELECTOR);
    const requested_keys wishes = {
        {sizeof(feint_wishes), past->table.run, wish_metric, wish_baseline}, past->wished};
    if (table->wish)
        CALL(steady, (table->wish(steady->self, &wishes.table), FEINT_OK));

    int64_t kept = 1, chosen, again;
    for (past->table.epochs = 1; past->table.epochs <= EPOCHS; past->table.epochs++) {
        now_trying("after epoch %" PRId64, past->table.epochs);
        FEINT_TRY(check_context_open(test, &resumed));
        FEINT_TRY(choose(steady, past, &chosen));
        FEINT_TRY(choose(resumed, past, &again));
        if (chosen != kept && chosen != past->table.epochs)
            return fail(FEINT_FAILED,
                        "it chose epoch %" PRId64 ", which is neither the latest nor its last "
                        "choice; values may tie, or be NaN",
                        chosen);
        if (chosen != again)
            return fail(FEINT_FAILED, "a new instance chooses otherwise, so a run cannot resume");
        kept = chosen;
    }
    check_context_close_all(test);
    return FEINT_OK;
}

static feint_status check_choices(check_context *test)
{
    for (uint32_t i = 0; i < HISTORIES; i++) {
        const uint32_t run = i & (FEINT_RUN_GENERATES | FEINT_RUN_PENALISED);
        names wished = {0};
        history past = {
            {sizeof(feint_history), run, 0, value, baseline, lower_is_better}, i, &wished};
        FEINT_TRY(follow_history(test, &past));
    }
    return FEINT_OK;
}

const check selector_checks[] = {
    {"it chooses the latest epoch or its last choice, from the history alone", check_choices},
    {0},
};
