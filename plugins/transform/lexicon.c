#include "lexicon.h"

#include <math.h>
#include <stdlib.h>

#include "support/grow.h"
#include "support/memory_limit.h"

static const double dirichlet_prior = 0.01;

/* Which sentences each source word occurs in, as linked lists through the source's tokens. */
struct occurrence_index {
    const bitext *pairs;
    int64_t *last_token; /* of each word */
    struct occurrence {
        int64_t sentence, previous_token; /* -1 ends the list */
    } * tokens;
    int32_t *found;    /* the target words that `find_cooccurring` found */
    uint8_t *is_found; /* zeros between calls */
};

static bool index_build(struct occurrence_index *index, const bitext *pairs)
{
    const language *source = &pairs->source;
    *index = (struct occurrence_index){
        .pairs = pairs,
        .last_token = calloc((size_t)source->vocabulary + 1, sizeof *index->last_token),
        .tokens = calloc((size_t)source->starts[source->sentence_count] + 1, sizeof *index->tokens),
        .found = calloc((size_t)pairs->target.vocabulary + 1, sizeof *index->found),
        .is_found = calloc((size_t)pairs->target.vocabulary + 1, sizeof *index->is_found),
    };
    if (!index->last_token || !index->tokens || !index->found || !index->is_found)
        return false;
    for (int32_t word = 0; word < source->vocabulary; word++)
        index->last_token[word] = -1;
    for (int64_t sentence = 0; sentence < source->sentence_count; sentence++) {
        for (int64_t at = source->starts[sentence]; at < source->starts[sentence + 1]; at++) {
            index->tokens[at] = (struct occurrence){sentence, index->last_token[source->words[at]]};
            index->last_token[source->words[at]] = at;
        }
    }
    return true;
}

static void index_free(struct occurrence_index *index)
{
    free(index->last_token);
    free(index->tokens);
    free(index->found);
    free(index->is_found);
}

/* Lists in `found` the target words that share a pair with the source word, and counts them. */
static int32_t find_cooccurring(struct occurrence_index *index, int32_t word)
{
    const language *target = &index->pairs->target;
    int32_t count = 0;
    if (word == index->pairs->source.vocabulary) { /* the null word is in every pair */
        for (; count < target->vocabulary; count++)
            index->found[count] = count;
        return count;
    }
    for (int64_t at = index->last_token[word]; at >= 0; at = index->tokens[at].previous_token) {
        const int64_t sentence = index->tokens[at].sentence;
        for (int64_t j = target->starts[sentence]; j < target->starts[sentence + 1]; j++) {
            index->found[count] = target->words[j];
            count += !index->is_found[target->words[j]];
            index->is_found[target->words[j]] = 1;
        }
    }
    for (int32_t i = 0; i < count; i++)
        index->is_found[index->found[i]] = 0;
    return count;
}

/* Gives each source word's table its place, and stops as soon as they outgrow the memory. */
static feint_status size_tables(lexicon *built, struct occurrence_index *index,
                                const feint_host *host)
{
    const int64_t limit = memory_limit(), words = built->null_word + 1;
    for (int32_t word = 0; word < words; word++) {
        built->starts[word + 1] =
            built->starts[word] + (int64_t)find_cooccurring(index, word) * 3 / 2 + 1;
        if (built->starts[word + 1] * (int64_t)sizeof(translation) > limit)
            return feint_fail(
                host, FEINT_BAD_INPUT,
                "aligning needs more than the %.0f MB of memory that this process may "
                "have, since it keeps an entry for every two words that share a pair; "
                "use shorter or fewer sentences",
                in_megabytes(limit));
        host->progress(host, "align: counting", "words", word, words);
    }
    return FEINT_OK;
}

static feint_status fill(lexicon *built, struct occurrence_index *index, const feint_host *host)
{
    FEINT_TRY(size_tables(built, index, host));
    const int64_t words = built->null_word + 1;
    built->slots = calloc((size_t)built->starts[words] + 1, sizeof *built->slots);
    if (!built->slots)
        return feint_fail(host, FEINT_FAILED, "out of memory: aligning needs %.0f MB",
                          in_megabytes(built->starts[words] * (int64_t)sizeof(translation)));
    for (int32_t word = 0; word < words; word++) {
        for (int64_t i = built->starts[word]; i < built->starts[word + 1]; i++)
            built->slots[i].target = -1;
        for (int32_t i = 0, count = find_cooccurring(index, word); i < count; i++)
            *lexicon_find(built, word, index->found[i]) = (translation){index->found[i], 1, 0};
        host->progress(host, "align: preparing", "words", word, words);
    }
    return FEINT_OK;
}

feint_status lexicon_build(lexicon *built, const bitext *pairs, const feint_host *host)
{
    *built = (lexicon){
        .starts = calloc((size_t)pairs->source.vocabulary + 2, sizeof *built->starts),
        .null_word = pairs->source.vocabulary,
    };
    struct occurrence_index index;
    const feint_status status = index_build(&index, pairs) && built->starts
                                    ? fill(built, &index, host)
                                    : out_of_memory(host);
    index_free(&index);
    return status;
}

/* The derivative of log Γ, for x > 0: its recurrence, then its asymptotic series. */
static double digamma(double x)
{
    double shift = 0;
    while (x < 7)
        shift -= 1 / x++;
    const double square = 1 / (x * x);
    return shift + log(x) - 0.5 / x - square * (1.0 / 12 - square * (1.0 / 120 - square / 252));
}

static void update_word(translation *first, translation *end)
{
    int64_t count = 0, translations = 0;
    for (const translation *slot = first; slot < end; slot++) {
        count += slot->count;
        translations += slot->target >= 0;
    }
    if (translations == 0)
        return;
    const double total =
        digamma((double)count / FIXED_ONE + (double)translations * dirichlet_prior);
    for (translation *slot = first; slot < end; slot++) {
        if (slot->target >= 0)
            slot->probability =
                exp(digamma((double)slot->count / FIXED_ONE + dirichlet_prior) - total);
        slot->count = 0;
    }
}

void lexicon_update(lexicon *words, int threads)
{
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
    for (int32_t word = 0; word <= words->null_word; word++)
        update_word(words->slots + words->starts[word], words->slots + words->starts[word + 1]);
}

void lexicon_free(lexicon *words)
{
    free(words->slots);
    free(words->starts);
    *words = (lexicon){0};
}
