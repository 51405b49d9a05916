#include "audit/counterfactuals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/substitute.h"
#include "audit/marked_matches.h"
#include "base/json.h"
#include "data/spans.h"
#include "model/outside.h"

enum { TEXTS_AT_ONCE = 512, TEXTS_COMPARED = 32 };

static const char *variant_of(const counterfactuals *set, const base_text *base, int64_t group,
                              pool *memory)
{
    return substitute(set->list, base->text, base->matches, base->match_count, group, memory);
}

static const char *const *entries_in(counterfactuals *set, const base_text *base)
{
    const char **words = pool_zeroed(&set->variants, base->match_count + 1, sizeof *words);
    for (int64_t i = 0; i < base->match_count && base->text == base->written; i++) {
        const char *word = set->list->entries.items[base->matches[i].entry].text, **place = words;
        while (*place && *place != word)
            place++;
        *place = word;
    }
    return words;
}

static const feint_counterfactuals *make_variants(counterfactuals *set, const base_text *base)
{
    pool *memory = &set->variants;
    const char **variants = pool_zeroed(memory, set->table.group_count, sizeof *variants);
    int64_t written_group = base->text == base->written ? FEINT_MIXED : FEINT_INSERTED;
    for (int64_t group = 0; group < set->table.group_count; group++) {
        variants[group] = variant_of(set, base, group, memory);
        if (written_group == FEINT_MIXED && strcmp(variants[group], base->written) == 0)
            written_group = group;
    }
    feint_counterfactuals *made = pool_take(memory, sizeof *made);
    *made = (feint_counterfactuals){.size = sizeof *made,
                                    .id = example_id(set->source, base->place, memory),
                                    .written = base->written,
                                    .written_group = written_group,
                                    .variants = variants,
                                    .words = entries_in(set, base)};
    return made;
}

static const feint_counterfactuals *const *get_slot(const feint_attribute *table, int64_t first,
                                                    int64_t count)
{
    counterfactuals *set = (counterfactuals *)table;
    if (first < 0 || count < 0 || count > table->text_count - first)
        return NULL;
    pool_reset(&set->variants);
    const feint_counterfactuals **made = pool_zeroed(&set->variants, count, sizeof *made);
    for (int64_t i = 0; i < count; i++)
        made[i] = make_variants(set, &set->texts.items[first + i]);
    return made;
}

/* Appends the example unless it lacks the words and none can be inserted. */
static void add_candidate(counterfactuals *set, int64_t place, match_list *found, base_texts *to)
{
    const stored_example *example = &set->source->splits[FEINT_TEST].items[place];
    base_text base = {place, .written = example_source_text(set->source, example, &set->memory)};
    attribute_find(set->list, base.text = base.written, found);
    if (found->count == 0 && set->list->insert)
        attribute_find(set->list, base.text = insert_into(set->list, base.written, &set->memory),
                       found);
    const size_t bytes = (size_t)found->count * sizeof *found->items;
    base.matches = memcpy(pool_take(&set->memory, bytes), found->items, bytes);
    base.match_count = found->count;
    if (found->count > 0)
        LIST_PUSH(*to, base);
}

/* Keeps the candidates that are new, and whose listed words the model gets to see. */
static feint_status keep_new(counterfactuals *set, const predictor *with,
                             const base_texts *candidates, int64_t most, names *seen)
{
    pool *memory = &set->variants;
    pool_reset(memory);
    const char **pairs = pool_zeroed(memory, 2 * candidates->count, sizeof *pairs);
    bool *is_cut = pool_zeroed(memory, candidates->count, sizeof *is_cut);
    for (int64_t i = 0; i < 2 * candidates->count; i++)
        pairs[i] = variant_of(set, &candidates->items[i / 2], i % 2, memory);
    FEINT_TRY(predictor_cuts_off_difference(with, pairs, candidates->count, is_cut));

    for (int64_t i = 0; i < candidates->count && set->texts.count < most; i++) {
        const base_text *each = &candidates->items[i];
        const int64_t known = seen->list.count;
        /* Without sides, a text and its swap are the same pair. */
        const bool is_reversed = set->list->one_way && strcmp(pairs[2 * i], pairs[2 * i + 1]) > 0;
        if (each->match_count == 0)
            continue;
        if (names_add(seen, pairs[2 * i + is_reversed]) < known) {
            set->repeated++;
        } else if (is_cut[i]) {
            set->cut++;
        } else {
            LIST_PUSH(set->texts, *each);
            set->inserted += each->text != each->written;
        }
    }
    return FEINT_OK;
}

static feint_status choose_texts(counterfactuals *set, const source_texts *source,
                                 const predictor *with, int64_t most)
{
    base_texts candidates = {0};
    match_list found = {0};
    names seen = {0};
    feint_status status = FEINT_OK;
    for (int64_t next = 0; next < source->count && set->texts.count < most && status == FEINT_OK;) {
        LIST_RESIZE(candidates, 0);
        while (next < source->count && candidates.count < TEXTS_AT_ONCE)
            add_candidate(set, source->order[next++], &found, &candidates);
        if (set->only_marked)
            status = keep_marked_matches(set->list, source->data, with, &candidates);
        if (status == FEINT_OK)
            status = keep_new(set, with, &candidates, most, &seen);
    }
    names_free(&seen);
    free(found.items);
    free(candidates.items);
    return status;
}

/* Variants reach the model through the source's `parse`. If that loses what the model depends on,
 * such as marks, they would be compared on another model than the one that is audited. */
static feint_status check_reading(counterfactuals *set, const predictor *with, dataset *data)
{
    const int64_t count = MIN(set->texts.count, TEXTS_COMPARED),
                  classes = model_classes(with->model);
    if (data->splits[FEINT_TEST].count != set->source->splits[FEINT_TEST].count ||
        model_is_outside(with->model) || count == 0)
        return FEINT_OK;
    pool *memory = &set->variants;
    const char **texts = pool_zeroed(memory, count, sizeof *texts);
    int64_t *places = pool_zeroed(memory, count, sizeof *places);
    double *parsed = pool_zeroed(memory, 2 * count * classes, sizeof *parsed),
           *loaded = parsed + count * classes;
    for (int64_t i = 0; i < count; i++) {
        texts[i] = set->texts.items[i].written;
        places[i] = set->texts.items[i].place;
    }
    FEINT_TRY(predictor_classify(with, texts, count, parsed));
    FEINT_TRY(predictor_classify_examples(with, data, places, count, loaded));
    const double rounding = 0.02; /* bf16 moves with the batch */
    for (int64_t i = 0; i < count * classes; i++)
        if (!(fabs(parsed[i] - loaded[i]) <= rounding))
            set->problem = "The source's `parse` and the transforms do not give a text as the data "
                           "has it, so the model's answers to changed texts would mean nothing.";
    set->texts.count = set->problem ? 0 : set->texts.count;
    return FEINT_OK;
}

feint_status counterfactuals_choose(counterfactuals *into, const source_texts *source,
                                    const predictor *with, dataset *data, int64_t most)
{
    into->source = source->data;
    FEINT_TRY(choose_texts(into, source, with, most));
    if (into->texts.count == 0)
        into->problem = into->cut > 0 ? "The model's limit on length cuts off its words in every "
                                        "text that has them."
                                      : "Its words occur in no text. Check the list, or bring them "
                                        "into the texts with `insert`.";
    FEINT_TRY(check_reading(into, with, data));
    into->table = (feint_attribute){.size = sizeof(feint_attribute),
                                    .name = into->list->name,
                                    .groups = into->list->groups.list.items,
                                    .group_count = into->list->groups.list.count,
                                    .text_count = into->texts.count,
                                    .get = get_slot};
    return FEINT_OK;
}

json_t *counterfactuals_json(const counterfactuals *chosen)
{
    const attribute *list = chosen->list;
    json_t *about =
        json_pack("{sosbss?sIsI}", "origin", json_any_text(list->origin), "built_in",
                  list->is_built_in, "sha256", *list->hash.hex ? list->hash.hex : NULL, "groups",
                  (json_int_t)list->groups.list.count, "entries", (json_int_t)list->entries.count);
    json_object_set_new(about, "insert", list->insert ? json_any_text(list->insert) : json_null());
    return json_pack("{sssosIsIsIss*}", "finding", FEINT_FINDING_INCONCLUSIVE, "list", about,
                     "inserted", (json_int_t)chosen->inserted, "repeated",
                     (json_int_t)chosen->repeated, "cut", (json_int_t)chosen->cut, "advice",
                     chosen->problem);
}

void counterfactuals_free(counterfactuals *freed)
{
    free(freed->texts.items);
    pool_free(&freed->memory);
    pool_free(&freed->variants);
}
