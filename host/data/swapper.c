#include "data/swapper.h"

#include <feint/transform.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/pairs.h"
#include "attribute/substitute.h"
#include "base/error.h"
#include "base/lines.h"
#include "data/new_words.h"
#include "pipeline/keys.h"

/* One list's entries in an example's words, which are joined by spaces. */
typedef struct occurrences {
    const attribute *list;
    const char *text;
    const int32_t *word_of; /* each byte of the text */
    const match *matches;
    int64_t count;
} occurrences;

/* Valid until the next call. */
static occurrences find(swapper *self, const attribute *list, const feint_example *example,
                        pool *memory)
{
    occurrences in = {.list = list};
    in.text = attribute_find_in_words(list, example->words, example->word_count, memory,
                                      &self->found, &in.word_of);
    match *all = self->found.items;
    for (int64_t i = 0; i < self->found.count; i++)
        if (!self->only_marked || (example->marks && example->marks[in.word_of[all[i].first]]))
            all[in.count++] = all[i];
    in.matches = all;
    return in;
}

static bool group_changes(const occurrences *in, int64_t group)
{
    for (int64_t i = 0; i < in->count; i++)
        if (in->list->entries.items[in->matches[i].entry].group != group)
            return true;
    return false;
}

static int64_t count_slot(const feint_swaps *table, const feint_example *example)
{
    swapper *self = (swapper *)table;
    pool_reset(&self->of_count);
    int64_t count = 0;
    for (int64_t i = 0; i < self->lists.count; i++) {
        const occurrences in = find(self, &self->lists.items[i], example, &self->of_count);
        for (int64_t group = 0; group < in.list->groups.list.count; group++)
            count += group_changes(&in, group);
    }
    return count;
}

static const char *const *substituted(const occurrences *in, const match *matches, int64_t count,
                                      int64_t group, pool *memory, int64_t *word_count)
{
    return split_words(substitute(in->list, in->text, matches, count, group, memory), memory,
                       word_count);
}

/* Only an entry can change the number of words, so each old word has one new word, but for the
 * first of an entry: that takes the whole of what replaces the entry. */
static const char *const *set_group(const occurrences *in, int64_t words, int64_t group,
                                    pool *memory)
{
    int64_t *lengths = pool_zeroed(memory, words, sizeof *lengths), count;
    for (int64_t i = 0; i < words; i++)
        lengths[i] = 1;
    for (const match *each = in->matches + in->count; each-- > in->matches;) {
        if (in->list->entries.items[each->entry].group == group)
            continue;
        const int32_t first = in->word_of[each->first];
        substituted(in, each, 1, group, memory, &count);
        lengths[first] += count - words;
        for (int32_t word = first + 1; word <= in->word_of[each->end - 1]; word++) {
            lengths[first] += lengths[word];
            lengths[word] = 0;
        }
    }

    const char *const *next = substituted(in, in->matches, in->count, group, memory, &count);
    const char **new_words = pool_zeroed(memory, words, sizeof *new_words);
    for (int64_t i = 0; i < words; i++)
        for (int64_t k = 0; k < lengths[i]; k++, next++)
            new_words[i] = k ? pool_format(memory, "%s %s", new_words[i], *next) : *next;
    return new_words;
}

static const char *const *new_words_slot(const feint_swaps *table, const feint_example *example,
                                         int64_t index)
{
    swapper *self = (swapper *)table;
    pool_reset(&self->of_new_words);
    for (int64_t i = 0; i < self->lists.count; i++) {
        const occurrences in = find(self, &self->lists.items[i], example, &self->of_new_words);
        for (int64_t group = 0; group < in.list->groups.list.count; group++)
            if (group_changes(&in, group) && index-- == 0)
                return set_group(&in, example->word_count, group, &self->of_new_words);
    }
    return NULL;
}

static const feint_example *rewritten_slot(const feint_swaps *table, const feint_example *example,
                                           const char *const *new_words)
{
    swapper *self = (swapper *)table;
    pool_reset(&self->of_rewritten);
    self->rewritten = example_with_words(example, new_words, &self->of_rewritten).example;
    return &self->rewritten;
}

/* A configuration without an [audit], such as a conformance check's, has the default pairs. */
static feint_status read_pairs(const config *run, attribute *into)
{
    const section *audit = config_next(run, "audit", NULL);
    const feint_option *key = option_find(section_kind_find("audit")->keys, "swap");
    attribute pairs = {0};
    setting usual;
    FEINT_TRY(setting_parse(key, key->fallback, ".", &into->memory, &usual));
    feint_status status =
        pairs_read((audit ? section_setting(audit, "swap") : &usual)->value.list, &pairs);
    if (status == FEINT_OK)
        status = pairs_as_attribute(&pairs, into);
    attribute_free(&pairs);
    return status;
}

feint_status swapper_open(const config *run, swapper **opened)
{
    swapper *made = *opened = allocate(1, sizeof *made);
    made->table = (feint_swaps){sizeof made->table, 0, count_slot, new_words_slot, rewritten_slot};
    FEINT_TRY(attributes_read(run, &made->lists));
    made->only_marked = made->lists.count == 0;
    if (!made->only_marked)
        return FEINT_OK;
    LIST_PUSH(made->lists, (attribute){0});
    return read_pairs(run, made->lists.items);
}

void swapper_free(swapper *freed)
{
    if (!freed)
        return;
    attributes_free(&freed->lists);
    free(freed->found.items);
    pool_free(&freed->of_count);
    pool_free(&freed->of_new_words);
    pool_free(&freed->of_rewritten);
    free(freed);
}

feint_status hash_swaps(hasher *state, const config *run)
{
    swapper *swaps;
    const feint_status status = swapper_open(run, &swaps);
    for (int64_t i = 0; status == FEINT_OK && i < swaps->lists.count; i++) {
        const attribute *list = &swaps->lists.items[i];
        const int64_t shape[] = {swaps->only_marked, list->one_way, list->groups.list.count,
                                 list->cells.count};
        hasher_add(state, shape, sizeof shape);
        for (int64_t cell = 0; cell < list->cells.count; cell++)
            hasher_add_text(state, list->cells.items[cell]);
    }
    swapper_free(swaps);
    return status;
}

feint_status lend_swaps(stage *transform, const config *run, swapper **lent)
{
    const feint_transform *table = plugin_interface(transform->plugin, FEINT_TRANSFORM);
    *lent = NULL;
    if (!FEINT_HAS(feint_transform, table, take_swaps) || !table->take_swaps)
        return FEINT_OK;
    FEINT_TRY(swapper_open(run, lent));
    ASK(transform, table->take_swaps(transform->self, &(*lent)->table));
    return FEINT_OK;
}
