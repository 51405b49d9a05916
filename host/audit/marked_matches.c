#include "audit/marked_matches.h"

#include <stdlib.h>

#include "data/load.h"

static int64_t count_entry(const match *matches, int64_t count, int64_t number)
{
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += matches[i].entry == number;
    return found;
}

/* An entry that the example has as often as the text passes on its marks, in order. */
static void copy_marks(const attribute *list, const feint_example *example, const base_text *text,
                       uint8_t *marked)
{
    pool memory = {0};
    match_list found = {0};
    const int32_t *word_of;
    attribute_find_in_words(list, example->words, example->word_count, &memory, &found, &word_of);
    for (int64_t number = 0; example->marks && number < list->entries.count; number++) {
        if (count_entry(found.items, found.count, number) !=
            count_entry(text->matches, text->match_count, number))
            continue;
        const match *next = found.items;
        for (int64_t i = 0; i < text->match_count; i++) {
            if (text->matches[i].entry != number)
                continue;
            while (next->entry != number)
                next++;
            marked[i] = example->marks[word_of[next++->first]];
        }
    }
    free(found.items);
    pool_free(&memory);
}

static feint_status follow_transforms(const attribute *list, const predictor *with,
                                      const base_texts *texts, uint8_t *const *marked, pool *memory)
{
    const char **lines = pool_zeroed(memory, texts->count, sizeof *lines);
    for (int64_t i = 0; i < texts->count; i++)
        lines[i] = texts->items[i].text;
    int64_t steps = 0;
    for (const section *each = NULL; (each = config_next(with->run, "transform", each));) {
        const config so_far = config_up_to(with->run, ++steps, memory);
        dataset *data;
        FEINT_TRY(data_from_lines(&so_far, with->context, lines, texts->count, &data));
        for (int64_t i = 0; i < texts->count; i++)
            copy_marks(list, dataset_get(data, FEINT_TEST, i), &texts->items[i], marked[i]);
        dataset_free(data);
    }
    return FEINT_OK;
}

feint_status keep_marked_matches(const attribute *list, dataset *source, const predictor *with,
                                 base_texts *texts)
{
    pool memory = {0};
    uint8_t **marked = pool_zeroed(&memory, texts->count, sizeof *marked);
    for (int64_t i = 0; i < texts->count; i++) {
        const base_text *text = &texts->items[i];
        marked[i] = pool_zeroed(&memory, text->match_count, 1);
        copy_marks(list, dataset_get(source, FEINT_TEST, text->place), text, marked[i]);
    }
    const feint_status status = follow_transforms(list, with, texts, marked, &memory);
    for (int64_t i = 0; i < texts->count; i++) {
        base_text *text = &texts->items[i];
        int64_t kept = 0;
        for (int64_t k = 0; k < text->match_count; k++)
            if (marked[i][k])
                text->matches[kept++] = text->matches[k];
        text->match_count = kept;
    }
    pool_free(&memory);
    return status;
}
