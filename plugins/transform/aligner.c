#include "aligner.h"

#include <math.h>
#include <stdlib.h>

#include "lexicon.h"
#include "support/grow.h"

static const double null_chance = 0.08;
static const double first_tension = 4, least_tension = 0.1, most_tension = 14, tension_rate = 20;

enum { TENSION_STEPS = 8, LENGTHS = ALIGNER_MOST_WORDS + 1 };

enum { SLICE_WORK = 1 << 22 }; /* pairs of words for each thread, between reports of progress */

struct aligner {
    const bitext *pairs;
    const feint_host *host;
    int64_t passes, passes_done; /* over the pairs */
    lexicon lexicon;
    double tension;
    int64_t (*pairs_of_size)[LENGTHS]; /* by source length, then target length */
    int32_t *aligned_to;
};

static double distance(int32_t i, int32_t n, int32_t j, int32_t m)
{
    return fabs((double)(i + 1) / n - (double)(j + 1) / m);
}

/* Aligns one pair as the model stands, and adds to its counts if it is `learning`. Returns the
 * expected sum of distances from the diagonal. Like fast_align, it measures them from the target
 * word before: that keeps the tension lower, and the published alignments depend on it. */
static double visit_pair(const struct aligner *model, int64_t pair, bool learning)
{
    const language *source = &model->pairs->source, *target = &model->pairs->target;
    const int32_t n = sentence_length(source, pair), m = sentence_length(target, pair);
    translation *entries[LENGTHS]; /* of each source word, and then of the null word */
    double scores[LENGTHS], falling[LENGTHS], rising[LENGTHS], total_distance = 0;
    for (int32_t i = 0; i < n; i++) {
        rising[i] = exp(model->tension * (i + 1) / n);
        falling[i] = 1 / rising[i];
    }

    for (int32_t j = 0; j < m; j++) {
        const int32_t word = sentence_words(target, pair)[j];
        const double here = exp(model->tension * (j + 1) / m), inverse = 1 / here;
        double prior_total = 0, total = 0;
        for (int32_t i = 0; i < n; i++) {
            const double prior = rising[i] < here ? rising[i] * inverse : falling[i] * here;
            entries[i] = lexicon_find(&model->lexicon, sentence_words(source, pair)[i], word);
            scores[i] = prior * entries[i]->probability;
            prior_total += prior;
            total += scores[i];
        }
        /* The source words' priors are not normalised, so the null word's is scaled to match. */
        entries[n] = lexicon_find(&model->lexicon, model->lexicon.null_word, word);
        scores[n] = prior_total * null_chance / (1 - null_chance) * entries[n]->probability;
        const double share = 1 / (total + scores[n]);

        int32_t best = n;
        for (int32_t i = 0; i < n; i++) {
            best = scores[i] > scores[best] ? i : best;
            total_distance += scores[i] * share * distance(i, n, j - 1, m);
        }
        model->aligned_to[target->starts[pair] + j] = best < n ? best : -1;
        for (int32_t i = 0; learning && i <= n; i++) {
            const int64_t count = (int64_t)(scores[i] * share * FIXED_ONE + 0.5);
            if (count > 0) {
#pragma omp atomic
                entries[i]->count += count;
            }
        }
    }
    return total_distance;
}

static int64_t slice_end(const struct aligner *model, int64_t pair)
{
    const language *source = &model->pairs->source, *target = &model->pairs->target;
    for (int64_t room = (int64_t)SLICE_WORK * model->host->threads;
         room > 0 && pair < source->sentence_count; pair++)
        room -= (int64_t)sentence_length(source, pair) * sentence_length(target, pair);
    return pair;
}

static double visit_pairs(struct aligner *model, bool learning)
{
    const feint_host *host = model->host;
    const int64_t count = model->pairs->source.sentence_count;
    int64_t total_distance = 0;
    for (int64_t first = 0, end; first < count; first = end) {
        end = slice_end(model, first);
#pragma omp parallel for num_threads((int)host->threads) schedule(guided) reduction(+ : total_distance)
        for (int64_t pair = first; pair < end; pair++)
            total_distance += (int64_t)(visit_pair(model, pair, learning) * FIXED_ONE);
        host->progress(host, "align", "pairs", model->passes_done * count + end,
                       model->passes * count);
    }
    model->passes_done++;
    return (double)total_distance / FIXED_ONE;
}

struct moments {
    double mass, distance;
};

/* Adds `count` source words, the first at distance `nearest` and each `step` further away. Their
 * priors fall geometrically, so both sums have a closed form. */
static void add_run(struct moments *sums, double tension, double nearest, double step,
                    int32_t count)
{
    const double first = exp(-tension * nearest), ratio = exp(-tension * step);
    const double last = exp(-tension * step * count);
    const double mass = (1 - last) / (1 - ratio);
    const double steps = (ratio * mass - count * last) / (1 - ratio);
    sums->mass += first * mass;
    sums->distance += first * (nearest * mass + step * steps);
}

/* The sum of distances that the prior alone expects of a pair. */
static double prior_distance(double tension, int32_t n, int32_t m)
{
    double total = 0;
    for (int32_t j = 0; j < m; j++) {
        const int32_t before = (j + 1) * n / m;
        struct moments sums = {0};
        add_run(&sums, tension, distance(before - 1, n, j, m), 1.0 / n, before);
        add_run(&sums, tension, distance(before, n, j, m), 1.0 / n, n - before);
        total += sums.distance / sums.mass;
    }
    return total;
}

static void update_tension(struct aligner *model, double observed)
{
    const language *target = &model->pairs->target;
    const double tokens = fmax(1, (double)target->starts[target->sentence_count]);
    for (int step = 0; step < TENSION_STEPS; step++) {
        double expected = 0;
        for (int32_t n = 1; n < LENGTHS; n++)
            for (int32_t m = 1; m < LENGTHS; m++)
                if (model->pairs_of_size[n][m] > 0)
                    expected +=
                        (double)model->pairs_of_size[n][m] * prior_distance(model->tension, n, m);
        model->tension += tension_rate * (expected - observed) / tokens;
        model->tension = fmin(fmax(model->tension, least_tension), most_tension);
    }
}

static void train(struct aligner *model, int64_t updates)
{
    const bitext *pairs = model->pairs;
    for (int64_t pair = 0; pair < pairs->source.sentence_count; pair++)
        model->pairs_of_size[sentence_length(&pairs->source, pair)]
                            [sentence_length(&pairs->target, pair)]++;
    for (int64_t update = 0; update < updates; update++) {
        const double observed = visit_pairs(model, true);
        if (update > 0) /* the first pass knows no translations, so it only echoes the prior */
            update_tension(model, observed);
        lexicon_update(&model->lexicon, (int)model->host->threads);
    }
}

feint_status align_pairs(const bitext *pairs, int64_t updates, const feint_host *host,
                         int32_t **aligned_to)
{
    const int64_t tokens = pairs->target.starts[pairs->target.sentence_count];
    struct aligner model = {
        .pairs = pairs,
        .host = host,
        .passes = updates + 1,
        .tension = first_tension,
        .pairs_of_size = calloc(LENGTHS, sizeof *model.pairs_of_size),
        .aligned_to = calloc((size_t)tokens + 1, sizeof *model.aligned_to),
    };
    *aligned_to = model.aligned_to;
    const feint_status status = model.pairs_of_size && model.aligned_to
                                    ? lexicon_build(&model.lexicon, pairs, host)
                                    : out_of_memory(host);
    if (status == FEINT_OK) {
        train(&model, updates);
        visit_pairs(&model, false);
    }
    lexicon_free(&model.lexicon);
    free(model.pairs_of_size);
    return status;
}
