#include "uncached.h"

#include <math.h>
#include <string.h>

#include "model/unroll.h"

enum { MOST_ROWS = 64, MOST_WORDS = 32, MOST_OUTPUTS = 16 };

typedef struct row {
    int64_t place, count;
    int64_t words[MOST_WORDS];
} row;

static struct {
    const feint_decoder *plain;
    const rig *on;
    const feint_stepper *hosts; /* for the slots that do not run the model */
    int64_t next_place, rows;
    row of[MOST_ROWS];
    float logits[MOST_ROWS * MOST_OUTPUTS];
} search;

/* A step's rows are one whole prefix, in order. */
static feint_tensor *remember_nothing(const feint_step *step, feint_tensor *x)
{
    (void)step;
    return x;
}

static void compute_logits(const row *of, int64_t outputs, float *into)
{
    model *m = search.on->model;
    const feint_tape *t = &m->tape->table;
    batch input = {0};
    feint_encoding encoding;
    batch_fill_range(&input, &search.on->corpus, FEINT_TRAIN, of->place, 1);
    assert_ok(tape_begin(m->tape, (tape_mode){0}));
    batch_upload(&input, t);
    assert_ok(generator_encode(m, &input, &encoding));

    int64_t zeros[MOST_WORDS] = {0}, positions[MOST_WORDS];
    int64_t offsets[MOST_WORDS + 1] = {0}, history[MOST_WORDS + 1] = {0};
    for (int64_t at = 0; at < of->count; at++) {
        positions[at] = at;
        offsets[at + 1] = offsets[at] + input.table.pieces;
        history[at + 1] = history[at] + at + 1;
    }
    feint_step step = {.encoding = &encoding,
                       .offsets = offsets,
                       .positions = positions,
                       .remember = remember_nothing};
    step.segments = t->segments(t, offsets, zeros, of->count);
    step.history = t->segments(t, history, zeros, of->count);
    step.previous = t->integers(t, of->words, of->count, 1);
    step.draws = t->integers(t, zeros, of->count, 1);
    feint_tensor *logits;
    assert_ok(generator_step(m, &step));
    assert_ok(generator_project(m, t->slice_rows(t, step.features, of->count - 1, 1), &logits));
    memcpy(into, tape_read(m->tape, logits), (size_t)outputs * sizeof *into);
    batch_free(&input);
}

static feint_status advance(const feint_stepper *stepper, const int64_t *parents,
                            const int64_t *words, int64_t rows)
{
    row next[MOST_ROWS];
    assert_in_range(rows, 1, MOST_ROWS);
    for (int64_t i = 0; i < rows; i++) {
        next[i] = search.of[parents[i]];
        assert_in_range(next[i].count, 0, MOST_WORDS - 1);
        next[i].words[next[i].count++] = words[i];
        compute_logits(&next[i], stepper->vocabulary, search.logits + i * stepper->vocabulary);
    }
    search.rows = rows;
    memcpy(search.of, next, (size_t)rows * sizeof *next);
    return FEINT_OK;
}

static feint_status likeliest(const feint_stepper *stepper, int64_t k, int64_t *words,
                              float *log_probabilities)
{
    for (int64_t i = 0; i < search.rows; i++) {
        const float *logits = search.logits + i * stepper->vocabulary;
        for (int64_t word = 0; word < stepper->vocabulary; word++) {
            int64_t rank = 0;
            double total = 0;
            for (int64_t other = 0; other < stepper->vocabulary; other++) {
                rank += other < word ? logits[other] >= logits[word] : logits[other] > logits[word];
                total += exp((double)logits[other] - logits[word]);
            }
            if (rank < k)
                words[i * k + rank] = word;
            if (rank < k && log_probabilities)
                log_probabilities[i * k + rank] = (float)-log(total);
        }
    }
    return FEINT_OK;
}

static feint_status all_logits(const feint_stepper *stepper, const float **logits)
{
    (void)stepper;
    *logits = search.logits;
    return FEINT_OK;
}

static feint_status similarity(const feint_stepper *stepper, const int64_t *hypothesis,
                               int64_t hypothesis_count, const int64_t *wanted,
                               int64_t wanted_count, double *result)
{
    (void)stepper;
    return search.hosts->similarity(search.hosts, hypothesis, hypothesis_count, wanted,
                                    wanted_count, result);
}

static feint_status emit(const feint_stepper *stepper, int64_t sentence, const int64_t *words,
                         int64_t count)
{
    (void)stepper;
    return search.hosts->emit(search.hosts, sentence, words, count);
}

static feint_status decode(void *self, const feint_stepper *hosts)
{
    assert_in_range(hosts->vocabulary, 1, MOST_OUTPUTS);
    assert_in_range(hosts->sentences, 1, MOST_ROWS);
    search.hosts = hosts;
    for (int64_t i = 0; i < hosts->sentences; i++)
        search.of[i] = (row){.place = search.next_place++};
    feint_stepper own = *hosts;
    own.advance = advance;
    own.likeliest = likeliest;
    own.logits = all_logits;
    own.similarity = similarity;
    own.emit = emit;
    return search.plain->decode(self, &own);
}

feint_decoder without_cache(const feint_decoder *plain, const rig *on)
{
    search.plain = plain;
    search.on = on;
    search.next_place = 0;
    feint_decoder changed = *plain;
    changed.decode = decode;
    changed.flags = 0;
    return changed;
}
