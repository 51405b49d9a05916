#include "audit/runner.h"

#include <feint/random.h>
#include <math.h>
#include <stdlib.h>

#include "audit/pass_exchange.h"
#include "base/error.h"
#include "base/signals.h"
#include "model/head.h"
#include "model/outcomes.h"
#include "ranks/ranks.h"

/* In pieces. A batch's tensors all live until it ends, so it is about a training batch's size. An
 * outside model has none, and needs many texts to keep its calls in flight. */
enum { CPU_BATCH = 1024, GPU_BATCH = 8192, OUTSIDE_BATCH = 32768 };

/* A window has at most so many batches, and so many logits, of which a generator has thousands for
 * each text. */
enum { WINDOW_BATCHES = 48, WINDOW_LOGITS = 1 << 21 };

/* For each of a cache's two generations. */
enum { LOGIT_BYTES = 6 << 20, ATTENTION_BYTES = 4 << 20 };

typedef struct window_text {
    text_key key;
    int64_t pieces;
} window_text;

/* Successive variants, which are run together and then observed. Caches forget only between
 * windows. */
typedef struct window {
    runner *runner;
    const feint_world *world;
    const variant_set *set;
    const feint_experiment *experiment;
    bool is_cached, wants_attention, shares_prefixes;

    int64_t first; /* its place in the split */
    LIST(window_text) texts;
    LIST(int64_t) places;      /* of the texts that the model has to run */
    LIST(int64_t) batch_start; /* [batches + 1], in `places` */
    result_cache planned;      /* the keys of those texts */
    uint64_t plan;             /* a hash of the same */
    int64_t batch_room;        /* in the last batch, in pieces */
    prefix_tree batch_tree;    /* of the last batch, if the model shares prefixes */

    batch alone;
    LIST(double) probabilities;
    pool memory; /* for one round of batches */
} window;

int64_t runner_batch_pieces(const runner *of)
{
    const model *m = of->model;
    return m->outside ? OUTSIDE_BATCH : m->tape->device->host_memory ? CPU_BATCH : GPU_BATCH;
}

int64_t runner_window_pieces(const runner *of)
{
    if (shares_prefixes(of->model))
        return prefix_tree_room(of->model) * WINDOW_BATCHES;
    return runner_batch_pieces(of) * (of->model->outside ? 1 : WINDOW_BATCHES);
}

void runner_forget(runner *cleared)
{
    cache_clear(&cleared->logits);
    cache_clear(&cleared->attention);
    kept_prefix_clear(&cleared->prefix);
}

/* ---- Planning a window ---- */

static bool is_known(window *w, text_key key)
{
    runner *r = w->runner;
    return cache_find(&w->planned, key) ||
           (cache_find(&r->logits, key) && (!w->wants_attention || cache_find(&r->attention, key)));
}

static int64_t most_texts(const model *m)
{
    const int64_t outputs = MAX(model_classes(m), m->lexicon.target_words.list.count);
    return MAX(WINDOW_LOGITS / MAX(outputs, 1), 1);
}

/* Finds room for the text in `alone`, and returns whether it took a new batch. */
static bool starts_batch(window *w, int64_t size)
{
    if (w->shares_prefixes)
        return !prefix_tree_extend(&w->batch_tree, &w->alone) || w->places.count == 0;
    if ((w->batch_room -= size) >= 0 && w->places.count > 0)
        return false;
    w->batch_room = runner_batch_pieces(w->runner) - size;
    return true;
}

static feint_status plan_window(window *w)
{
    runner *r = w->runner;
    const int64_t end = MIN(w->set->first + w->set->count, w->first + most_texts(r->model));
    int64_t window_room = runner_window_pieces(r);
    w->texts.count = w->places.count = w->batch_start.count = 0;
    cache_clear(&w->planned);
    prefix_tree_clear(&w->batch_tree);
    for (int64_t place = w->first; place < end; place++) {
        FEINT_TRY(variants_fill_batch(w->set, &place, 1, &w->alone));
        /* A generator's every step attends to every piece. */
        const int64_t size = MAX(w->alone.ids.count, w->alone.expected.count);
        if ((window_room -= size) < 0 && place > w->first)
            break;
        const text_key key = variant_key(&w->alone);
        LIST_PUSH(w->texts, (window_text){key, w->alone.ids.count});
        if (w->is_cached && is_known(w, key))
            continue;
        if (w->is_cached)
            cache_add(&w->planned, key, NULL, 0);
        if (starts_batch(w, size))
            LIST_PUSH(w->batch_start, w->places.count);
        LIST_PUSH(w->places, place);
        w->plan = feint_random_key(w->plan, key.halves[0]);
    }
    LIST_PUSH(w->batch_start, w->places.count);
    r->texts_run += w->places.count;
    r->texts_reused += w->texts.count - w->places.count;
    return FEINT_OK;
}

/* ---- Running and observing it ---- */

static feint_status observe(window *w, int64_t place, feint_observation seen)
{
    const model *m = w->runner->model;
    double log_total;
    LIST_RESIZE(w->probabilities, seen.outputs);
    seen.probabilities = w->probabilities.items;
    seen.likeliest = head_outputs(m, seen.logits, seen.outputs, m->audit_scale,
                                  w->probabilities.items, &log_total);
    if (isnan(log_total) && m->outside)
        seen.likeliest = NO_ANSWER;
    else if (!isfinite(log_total))
        return fail(FEINT_FAILED, "the model '%s' gives no finite output for a text of %d pieces",
                    m->stage->plugin->about->name, (int)seen.pieces);
    return w->experiment->observe(w->experiment->context, variant_at(w->set, place), &seen);
}

static void remember(window *w, int64_t place, const feint_observation *seen)
{
    const text_key key = w->texts.items[place - w->first].key;
    cache_add(&w->runner->logits, key, seen->logits, seen->outputs);
    /* An empty text has no weights to count its heads by, so it is given one row. */
    const float *weights =
        seen->pieces > 0 ? seen->attention : pool_zeroed(&w->memory, seen->heads, sizeof *weights);
    if (w->wants_attention)
        cache_add(&w->runner->attention, key, weights, MAX(seen->pieces, 1) * seen->heads);
}

static feint_observation recall(window *w, const window_text *text)
{
    const cached_result *logits = cache_find(&w->runner->logits, text->key);
    const cached_result *weights =
        w->wants_attention ? cache_find(&w->runner->attention, text->key) : NULL;
    const int64_t heads = weights ? weights->count / MAX(text->pieces, 1) : 0;
    return (feint_observation){.size = sizeof(feint_observation),
                               .outputs = logits->count,
                               .logits = logits->values,
                               .pieces = text->pieces,
                               .heads = heads,
                               .attention = heads > 0 ? weights->values : NULL};
}

/* The first text holds the prompt, if there is one. Every rank runs it alone, so that all keep the
 * same bits. */
static feint_status keep_first_text(window *w)
{
    runner *r = w->runner;
    if (!w->shares_prefixes || r->prefix.is_filled)
        return FEINT_OK;
    const feint_experiment plain = {.flags = FEINT_EXPERIMENT_OUTPUT_ONLY};
    return variant_pass_run(r->model, &r->prefix, w->set, w->places.items, 1, &plain,
                            &(pass_result){0});
}

/* Each rank runs one of the batches from `first`, as long as there are any. */
static feint_status run_round(window *w, int64_t first, bool *lacks_tap)
{
    const int64_t own = first + w->world->rank, *start = w->batch_start.items;
    rank_pass mine = {.plan = w->plan};
    mine.status =
        stop_requested() ? fail(STATUS_STOPPED, "stopped by a signal") : keep_first_text(w);
    if (mine.status == FEINT_OK && own + 1 < w->batch_start.count)
        mine.status = variant_pass_run(w->runner->model, &w->runner->prefix, w->set,
                                       w->places.items + start[own], start[own + 1] - start[own],
                                       w->experiment, &mine.result);
    pool_reset(&w->memory);
    pass_result *all = pool_zeroed(&w->memory, w->world->ranks, sizeof *all);
    FEINT_TRY(pass_exchange(w->world, &mine, &w->memory, all, lacks_tap));

    const int64_t *place = w->places.items + start[first];
    for (const pass_result *each = all; each < all + w->world->ranks; each++) {
        for (int64_t i = 0; i < each->count; i++, place++) {
            if (w->is_cached)
                remember(w, *place, &each->seen[i]);
            else
                FEINT_TRY(observe(w, *place, each->seen[i]));
        }
    }
    return FEINT_OK;
}

static feint_status run_window(window *w, bool *lacks_tap)
{
    cache_trim(&w->runner->logits, LOGIT_BYTES);
    cache_trim(&w->runner->attention, ATTENTION_BYTES);
    FEINT_TRY(plan_window(w));
    for (int64_t first = 0; first + 1 < w->batch_start.count; first += w->world->ranks)
        FEINT_TRY(run_round(w, first, lacks_tap));
    for (int64_t i = 0; w->is_cached && i < w->texts.count; i++)
        FEINT_TRY(observe(w, w->first + i, recall(w, &w->texts.items[i])));
    return FEINT_OK;
}

/* Every layer's attention is too large to send, and a `replace` may keep state that `observe`
 * needs. Each rank then runs all the batches itself. */
static bool can_be_shared(const feint_experiment *experiment)
{
    return !shows_layers(experiment) &&
           (!experiment->replace || experiment->flags & FEINT_EXPERIMENT_PURE_REPLACE);
}

feint_status runner_run(runner *with, const variant_set *set, const feint_experiment *experiment,
                        bool *lacks_tap)
{
    window w = {.runner = with,
                .world = can_be_shared(experiment) ? with->world : &lone_world,
                .set = set,
                .experiment = experiment,
                /* An outside model has its own store of answers, which knows of asking afresh. */
                .is_cached = !experiment->tap && !with->model->outside,
                .wants_attention = !(experiment->flags & FEINT_EXPERIMENT_OUTPUT_ONLY),
                .shares_prefixes = shares_prefixes(with->model) && !experiment->gradient_of &&
                                   (!experiment->tap || is_tap_of_trees(experiment->tap)),
                .first = set->first};
    feint_status status = FEINT_OK;
    for (; w.first < set->first + set->count && status == FEINT_OK; w.first += w.texts.count)
        status = run_window(&w, lacks_tap);
    free(w.texts.items);
    free(w.places.items);
    free(w.batch_start.items);
    free(w.probabilities.items);
    cache_clear(&w.planned);
    prefix_tree_clear(&w.batch_tree);
    batch_free(&w.alone);
    pool_free(&w.memory);
    return status;
}
