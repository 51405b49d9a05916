#include "audit/variants.h"

#include "model/kind.h"

/* `*unknown` gets a flag for each word of the new example. */
static feint_status add_variant(const audit_target *target, const feint_variant *variant,
                                dataset *to, pool *memory, const uint8_t **unknown)
{
    const dataset *data = target->corpus->data;
    const feint_case *of = variant->of;
    const stored_example *stored = example_of(target, (decision_ref){of->example, of->decision});
    const char **words = pool_zeroed(memory, of->word_count, sizeof *words);
    uint8_t *marks = pool_zeroed(memory, 2, (size_t)of->word_count),
            *hidden = marks + of->word_count;
    int64_t count = 0;
    for (int64_t i = 0; i < of->word_count; i++) {
        const char *word = variant->words[i];
        if (!word && !target->model->kind->follows_reference)
            continue;
        hidden[count] = !word || !*word;
        words[count] = hidden[count] ? of->words[i] : word;
        marks[count++] = data->marks.items[stored->first_word + i];
    }
    *unknown = hidden;
    const feint_example example = {
        .size = sizeof example,
        .words = words,
        .marks = marks,
        .word_count = count,
        .target = spell_words(data, stored->first_word + stored->word_count, of->decision, memory),
        .target_count = of->decision,
    };
    return dataset_add(to, FEINT_TEST, &example);
}

static void hide_words(batch *input, const uint8_t *const *unknown)
{
    for (int64_t i = 0; i < input->examples.count; i++)
        for (int64_t at = input->offsets.items[i]; at < input->offsets.items[i + 1]; at++)
            if (input->words.items[at] >= 0 &&
                unknown[input->examples.items[i]][input->words.items[at]])
                input->ids.items[at] = input->corpus->model->input.unknown;
}

feint_status variants_pack(const audit_target *target, feint_variant *const *variants,
                           int64_t count, variant_batch *packed)
{
    *packed = (variant_batch){.variants = variants, .data = dataset_new()};
    pool memory = {0};
    const uint8_t **unknown = pool_zeroed(&memory, count, sizeof *unknown);
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < count && status == FEINT_OK; i++)
        status = add_variant(target, variants[i], packed->data, &memory, &unknown[i]);
    if (status == FEINT_OK)
        status = corpus_open(target->model, packed->data, &packed->corpus);
    if (status == FEINT_OK) {
        batch_fill_range(&packed->input, &packed->corpus, FEINT_TEST, 0, count);
        hide_words(&packed->input, unknown);
    }
    pool_free(&memory);
    return status;
}

void variants_free(variant_batch *packed)
{
    batch_free(&packed->input);
    corpus_close(&packed->corpus);
    dataset_free(packed->data);
}
