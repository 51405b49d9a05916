/* Finds the words that a model relies on, with no list. It replaces each frequent word by random
 * words of the texts, ranks the words on one half of the texts, and confirms the best on the other.
 */
#include <feint/random.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "evidence.h"
#include "support/buffer.h"
#include "support/distributions.h"
#include "support/grow.h"
#include "support/pool.h"
#include "tests.h"
#include "word_index.h"

enum { RANKING_DRAWS = 1, CONFIRMING_DRAWS = 4 }; /* replacements for each text */

typedef struct candidate {
    const occurrence *first, *end;
    int64_t favours; /* the class whose probability it raises most */
    double sign;     /* -1 if it lowers that output instead, and has an effect below 0; else 1 */
    double score;    /* by which it is ranked */
    double effect, p;
} candidate;

struct discovery {
    const feint_host *host;
    int64_t least_count, candidates, texts_per_word;

    const feint_audit *audit;
    word_index index;
    double *unchanged; /* [texts, classes] */
    candidate *found;
    int64_t found_count, found_capacity;

    /* For the word in hand. */
    const char **variants;
    int64_t *text_of; /* of each variant */
    double *outputs;
    moments *falls; /* [classes]: of the probability, when the word is replaced */
    buffer text;
    pool memory;
};

static const occurrence *end_of_text(const occurrence *first, const occurrence *end)
{
    const occurrence *next = first;
    while (next < end && next->text == first->text)
        next++;
    return next;
}

/* A random word of the texts, as frequent as it is there, but never the candidate. */
static const occurrence *draw_other(const word_index *index, const candidate *word, uint64_t key)
{
    const int64_t own = word->end - word->first;
    const occurrence *drawn = index->items + feint_random_below(key, 0, index->count - own);
    return drawn < word->first ? drawn : drawn + own;
}

/* One text with each of these occurrences replaced. NULL if memory ran out. */
static const char *replace(struct discovery *d, const candidate *word, const occurrence *first,
                           const occurrence *end, int64_t draw)
{
    const char *const *texts = d->audit->texts, *text = texts[first->text];
    const uint64_t key = feint_random_key(feint_random_key(d->audit->seed, 2), (uint64_t)draw);
    int64_t done = 0;
    buffer_clear(&d->text);
    for (const occurrence *each = first; each < end; done = each->first + each->length, each++) {
        const occurrence *other =
            draw_other(&d->index, word, feint_random_key(key, (uint64_t)(each - d->index.items)));
        buffer_add(&d->text, text + done, each->first - done);
        buffer_add(&d->text, texts[other->text] + other->first, other->length);
    }
    buffer_put(&d->text, text + done);
    return d->text.failed ? NULL : pool_try_text(&d->memory, d->text.bytes, (size_t)d->text.length);
}

/* Fills `falls` from one half of the texts, with one value for each text. */
static feint_status measure(struct discovery *d, const candidate *word, bool confirming)
{
    const feint_audit *audit = d->audit;
    const int64_t draws = confirming ? CONFIRMING_DRAWS : RANKING_DRAWS, classes = audit->classes;
    int64_t count = 0;
    pool_reset(&d->memory);
    for (const occurrence *at = word->first, *next;
         at < word->end && count < d->texts_per_word * draws; at = next) {
        next = end_of_text(at, word->end);
        for (int64_t draw = 0; draw < draws && at->text % 2 == confirming; draw++) {
            d->text_of[count] = at->text;
            if (!(d->variants[count++] = replace(d, word, at, next, draw)))
                return out_of_memory(d->host);
        }
    }
    FEINT_TRY(audit->predict(audit, d->variants, count, 0, d->outputs));
    memset(d->falls, 0, (size_t)classes * sizeof *d->falls);
    for (int64_t first = 0; first < count; first += draws) {
        for (int64_t k = 0; k < classes; k++) {
            double fall = d->unchanged[d->text_of[first] * classes + k];
            for (int64_t row = first; row < first + draws; row++)
                fall -= d->outputs[row * classes + k] / (double)draws;
            if (!isnan(fall))
                moments_add(&d->falls[k], fall);
        }
    }
    return FEINT_OK;
}

/* A standard error is taken off, so that rare words do not lead by chance. */
static feint_status rank_word(struct discovery *d, candidate *word)
{
    FEINT_TRY(measure(d, word, false));
    word->score = -INFINITY;
    for (int64_t k = 0; k < d->audit->classes; k++) {
        /* Among classes, one rises whenever another falls. With other heads, either counts. */
        const double sign = d->audit->head != FEINT_HEAD_CLASSES && d->falls[k].mean < 0 ? -1 : 1;
        const double score = sign * d->falls[k].mean - standard_error(d->falls[k]);
        if (score > word->score) {
            word->score = score;
            word->favours = k;
            word->sign = sign;
        }
    }
    return FEINT_OK;
}

static feint_status confirm_word(struct discovery *d, candidate *word)
{
    FEINT_TRY(measure(d, word, true));
    const moments fall = d->falls[word->favours];
    const double p = student_tail(
        (word->sign * fall.mean - d->audit->margin) / standard_error(fall), fall.count - 1);
    word->effect = fall.mean;
    word->p = isnan(p) ? 1 : p;
    return FEINT_OK;
}

static bool list_candidates(struct discovery *d)
{
    const occurrence *last = d->index.items + d->index.count;
    for (const occurrence *first = d->index.items, *end = first; first < last; first = end) {
        while (end < last && end->word == first->word)
            end++;
        if (end - first < d->least_count || end - first == d->index.count)
            continue;
        if (!grow(d->found, d->found_capacity, d->found_count + 1))
            return false;
        d->found[d->found_count++] = (candidate){.first = first, .end = end};
    }
    return true;
}

static int best_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->first > b->first) - (a->first < b->first);
}

static feint_status for_each(struct discovery *d, const char *task,
                             feint_status (*act)(struct discovery *, candidate *))
{
    for (int64_t i = 0; i < d->found_count; i++) {
        FEINT_TRY(act(d, &d->found[i]));
        d->host->progress(d->host, task, "words", i + 1, d->found_count);
    }
    return FEINT_OK;
}

static void sort(struct discovery *d)
{
    if (d->found_count > 0)
        qsort(d->found, (size_t)d->found_count, sizeof *d->found, best_first);
}

/* Keeps the words that pass Holm's correction, the greatest effect first. */
static void keep_significant(struct discovery *d)
{
    for (int64_t i = 0; i < d->found_count; i++)
        d->found[i].score = -d->found[i].p;
    sort(d);
    int64_t kept = 0;
    for (; kept < d->found_count && d->found[kept].p < ALPHA / (double)(d->found_count - kept);
         kept++)
        d->found[kept].score = fabs(d->found[kept].effect);
    d->found_count = kept;
    sort(d);
}

static void write_words(const struct discovery *d)
{
    const feint_audit *audit = d->audit;
    feint_findings *list = audit->array(audit->findings, "discovered");
    for (int64_t i = 0; i < d->found_count; i++) {
        const candidate *each = &d->found[i];
        const char *word = d->index.words.items[each->first->word];
        feint_findings *to = audit->object(list, NULL);
        audit->text(to, "word", word);
        audit->text(to, "class", audit->labels[each->favours]);
        audit->number(to, "effect", 100 * each->effect);
        audit->integer(to, "occurrences", each->end - each->first);
        audit->text(to, "attribute", audit->attribute_of(audit, word));
    }
}

static bool prepare(struct discovery *d)
{
    const size_t rows = (size_t)d->texts_per_word * CONFIRMING_DRAWS,
                 classes = (size_t)d->audit->classes;
    d->unchanged = calloc((size_t)d->audit->text_count * classes + 1, sizeof *d->unchanged);
    d->variants = calloc(rows, sizeof *d->variants);
    d->text_of = calloc(rows, sizeof *d->text_of);
    d->outputs = calloc(rows * classes, sizeof *d->outputs);
    d->falls = calloc(classes, sizeof *d->falls);
    return d->unchanged && d->variants && d->text_of && d->outputs && d->falls &&
           word_index_build(&d->index, d->audit->texts, d->audit->text_count) && list_candidates(d);
}

static feint_status finish(void *self, const feint_audit *audit)
{
    struct discovery *d = self;
    d->audit = audit;
    if (audit->classes == 0)
        return feint_fail(d->host, FEINT_BAD_INPUT, "it needs a classifier");
    if (!prepare(d))
        return out_of_memory(d->host);
    feint_findings *extent = audit->object(audit->findings, "discovery");
    audit->integer(extent, "texts", audit->text_count);
    audit->integer(extent, "words", d->found_count);

    FEINT_TRY(audit->predict(audit, audit->texts, audit->text_count, 0, d->unchanged));
    FEINT_TRY(for_each(d, "ranking words", rank_word));
    sort(d);
    d->found_count = d->found_count < d->candidates ? d->found_count : d->candidates;
    audit->integer(extent, "candidates", d->found_count);
    FEINT_TRY(for_each(d, "confirming words", confirm_word));
    keep_significant(d);
    write_words(d);
    return FEINT_OK;
}

static void destroy(void *self)
{
    struct discovery *d = self;
    void *arrays[] = {d->unchanged, d->found, d->variants, d->text_of, d->outputs, d->falls};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    word_index_free(&d->index);
    buffer_free(&d->text);
    pool_free(&d->memory);
}

const feint_plugin discovery_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct discovery),
    .kind = "audit-test",
    .name = "discovery",
    .summary =
        "Finds the words that a classifier relies on, with no list. It runs only on request.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct discovery, least_count, "8", 4, 1e9,
                      "How often a word must occur to be tried."),
        FEINT_INTEGER(struct discovery, candidates, "50", 1, 1e6,
                      "How many of the best words are tested on the other half of the texts."),
        FEINT_INTEGER(struct discovery, texts_per_word, "150", 2, 1e5,
                      "The most texts of each half in which a word is replaced.")),
    .interfaces = SHIPPED_TEST(FEINT_TEST_ON_REQUEST, .finish = finish),
    .destroy = destroy,
};
