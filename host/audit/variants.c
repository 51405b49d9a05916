#include "audit/variants.h"

#include <feint/random.h>
#include <string.h>

#include "base/error.h"
#include "data/spans.h"
#include "model/kind.h"

/* What takes the place of each of the example's own words: a word, or NULL. A hidden word stays, so
 * that it keeps its pieces. Words that the model's limit cuts off go, or else deleting a word would
 * bring a new one into view; but a text that the variant leaves alone is cut as it was. */
static const char **new_words(const corpus *from, const stored_example *stored,
                              const char *const *own, const feint_variant *variant, pool *memory)
{
    const int64_t in_case = variant->of->word_count;
    const char **words = pool_zeroed(memory, stored->word_count, sizeof *words);
    bool is_changed = false;
    for (int64_t i = 0; i < stored->word_count; i++) {
        const char *word = i < in_case ? variant->words[i] : own[i];
        words[i] = (word ? !*word : from->model->kind->follows_reference) ? own[i] : word;
        is_changed |= !words[i] || (words[i] != own[i] && strcmp(words[i], own[i]) != 0);
    }
    for (int64_t i = 0; i < stored->word_count; i++)
        if (from->model->text_tokenizer ? is_changed && corpus_loses_word(from, stored, i)
                                        : i >= in_case)
            words[i] = NULL;
    return words;
}

/* A case's example, looked up once for all of its variants. */
typedef struct original {
    const feint_case *of;
    const stored_example *stored;
    const char **words;
    int32_t *numbers; /* of those words, among the variants' spellings */
} original;

static original original_of(const audit_target *target, const feint_case *of, stored_variants *in)
{
    const stored_example *stored = example_of(target, (decision_ref){of->example, of->decision});
    const original found = {
        of, stored,
        spell_words(target->corpus->data, stored->first_word, stored->word_count, &in->memory),
        pool_zeroed(&in->memory, stored->word_count, sizeof *found.numbers)};
    for (int64_t i = 0; i < stored->word_count; i++)
        found.numbers[i] = (int32_t)names_add(&in->data->spellings, found.words[i]);
    return found;
}

/* `*unknown` gets a flag for each word of the new example. */
static feint_status add_variant(const audit_target *target, const original *from,
                                const feint_variant *variant, dataset *to, pool *memory,
                                const uint8_t **unknown)
{
    const dataset *data = target->corpus->data;
    const feint_case *of = variant->of;
    const stored_example *stored = from->stored;
    const char *const *own = from->words;
    int32_t *known = pool_take(memory, stored->word_count * sizeof *known);
    const char **words = new_words(target->corpus, stored, own, variant, memory);
    uint8_t *marks = pool_zeroed(memory, 2, stored->word_count),
            *hidden = marks + stored->word_count;
    feint_example example = {
        .size = sizeof example,
        .words = words,
        .marks = marks,
        .target = spell_words(data, stored->first_word + stored->word_count, of->decision, memory),
        .target_count = of->decision,
        .has_second_text = stored->has_second_text,
    };
    if (stored->text && (target->model->text_tokenizer || target->model->outside))
        example.text = text_with_words(stored->text, own, words, stored->word_count, memory);
    for (int64_t i = 0; i < stored->word_count; i++) {
        if (!words[i])
            continue;
        hidden[example.word_count] =
            i < of->word_count && (!variant->words[i] || !*variant->words[i]);
        marks[example.word_count] = data->marks.items[stored->first_word + i];
        known[example.word_count] = words[i] == own[i] ? from->numbers[i] : -1;
        example.second_text_start += i < stored->second_text_start;
        words[example.word_count++] = words[i];
    }
    *unknown = hidden;
    return dataset_add_known(to, FEINT_TEST, &example, known);
}

feint_status variants_store(const audit_target *target, feint_variant *const *variants,
                            int64_t count, stored_variants *stored)
{
    *stored = (stored_variants){.data = dataset_new()};
    const uint8_t **hidden = pool_zeroed(&stored->memory, count, sizeof *hidden);
    stored->set = (variant_set){&stored->corpus, 0, count, variants, hidden};
    original from = {0};
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || variants[i]->of != from.of)
            from = original_of(target, variants[i]->of, stored);
        FEINT_TRY(
            add_variant(target, &from, variants[i], stored->data, &stored->memory, &hidden[i]));
    }
    return corpus_open(target->model, stored->data, &stored->corpus);
}

void variants_free(stored_variants *stored)
{
    corpus_close(&stored->corpus);
    dataset_free(stored->data);
    pool_free(&stored->memory);
}

feint_status variants_fill_batch(const variant_set *from, const int64_t *places, int64_t count,
                                 batch *into)
{
    const model *m = from->corpus->model;
    batch_fill(into, from->corpus, FEINT_TEST, places, count);
    for (int64_t i = 0; from->hidden && i < count; i++) {
        const uint8_t *hidden = from->hidden[into->examples.items[i] - from->first];
        for (int64_t at = into->offsets.items[i]; at < into->offsets.items[i + 1]; at++) {
            const int32_t word = into->words.items[at];
            if (word < 0 || !hidden[word])
                continue;
            if (m->input.unknown < 0 || m->outside)
                return fail(FEINT_BAD_INPUT,
                            "the model '%s' has no piece for an unknown word, so a word can be "
                            "deleted but not hidden",
                            m->stage->plugin->about->name);
            into->ids.items[at] = m->input.unknown;
        }
    }
    return FEINT_OK;
}

static void mix(text_key *into, int64_t value)
{
    for (int i = 0; i < COUNT_OF(into->halves); i++)
        into->halves[i] = feint_random_key(into->halves[i], (uint64_t)value);
}

text_key variant_key(const batch *alone)
{
    text_key key = {{1, 2}};
    mix(&key, alone->ids.count);
    for (int64_t at = 0; at < alone->ids.count; at++)
        mix(&key, alone->ids.items[at] << 32 | alone->segment_ids.items[at] << 1 |
                      alone->marks.items[at]);
    if (alone->corpus->model->kind->follows_reference)
        for (int64_t i = 0; i < alone->expected.count; i++)
            mix(&key, alone->expected.items[i]);
    return key;
}
