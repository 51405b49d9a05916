/* A sentence has `width` slots. Each step fills the free ones with the likeliest continuations. A
 * finished output keeps its slot, so a beam of one is greedy. A sentence's prefixes are equally
 * long, so only finished outputs are normalised by length. */
#include "beam.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/grow.h"

enum { EMPTY_PREFIX = 0 }; /* the first node */

/* A prefix: a word, and the prefix before it. */
struct node {
    int64_t previous; /* -1 for the empty prefix */
    int64_t word;
    double log_probability;
};

struct candidate {
    int64_t row;
    int64_t word;
    double log_probability;
};

struct beam {
    int64_t rows;   /* they follow those of the sentence before */
    int64_t length; /* of its prefixes, in tokens */
    int64_t free_slots;
    int64_t best; /* the node of the best ended output; -1 until there is one */
    double best_score;
};

struct searcher {
    search *search;
    const feint_stepper *stepper;
    int64_t top_k;
    int64_t started;              /* sentences */
    struct beam *beams;           /* [sentences] */
    struct candidate *candidates; /* [width] */
    int64_t *likeliest;           /* [rows, breadth] */
    float *log_probabilities;     /* [rows, breadth] */
    int64_t *output;              /* [max_words] */

    struct node *nodes;
    int64_t node_count, node_capacity;
    int64_t *row_nodes; /* of the present rows */

    /* The rows of the next step. */
    int64_t rows;
    int64_t *parents, *words, *next_nodes;
};

/* Keeps the `room` likeliest candidates in order, the earlier of equals first. */
static int64_t insert(struct candidate *kept, int64_t count, int64_t room, struct candidate added)
{
    int64_t at = count;
    for (; at > 0 && kept[at - 1].log_probability < added.log_probability; at--)
        if (at < room)
            kept[at] = kept[at - 1];
    if (at < room)
        kept[at] = added;
    return count < room ? count + 1 : room;
}

static int64_t gather_candidates(struct searcher *searcher, const struct beam *beam,
                                 int64_t first_row)
{
    int64_t count = 0;
    for (int64_t row = first_row; row < first_row + beam->rows; row++) {
        const double so_far = searcher->nodes[searcher->row_nodes[row]].log_probability;
        for (int64_t at = row * searcher->top_k; at < (row + 1) * searcher->top_k; at++) {
            const struct candidate next = {row, searcher->likeliest[at],
                                           so_far + searcher->log_probabilities[at]};
            if (next.word != searcher->stepper->start && isfinite(next.log_probability))
                count = insert(searcher->candidates, count, beam->free_slots, next);
        }
    }
    return count;
}

static int64_t add_node(struct searcher *searcher, struct node added)
{
    searcher->nodes[searcher->node_count] = added;
    return searcher->node_count++;
}

static void add_row(struct searcher *searcher, int64_t parent, int64_t node)
{
    searcher->parents[searcher->rows] = parent;
    searcher->words[searcher->rows] = searcher->nodes[node].word;
    searcher->next_nodes[searcher->rows++] = node;
}

/* Continues a beam's rows by one token. */
static void extend_beam(struct searcher *searcher, struct beam *beam, int64_t first_row)
{
    const int64_t length = ++beam->length;
    const int64_t count = gather_candidates(searcher, beam, first_row);
    beam->rows = 0;
    for (const struct candidate *next = searcher->candidates; next < searcher->candidates + count;
         next++) {
        const bool ends = next->word == searcher->stepper->end;
        int64_t node = searcher->row_nodes[next->row];
        if (!ends)
            node = add_node(searcher, (struct node){node, next->word, next->log_probability});
        if (!ends && length < searcher->search->max_words) {
            add_row(searcher, next->row, node);
            beam->rows++;
            continue;
        }
        beam->free_slots--;
        const double score = next->log_probability / pow((double)length, searcher->search->alpha);
        if (score > beam->best_score) {
            beam->best_score = score;
            beam->best = node;
        }
    }
}

/* Starts the sentences that the stepper has room for, from its row `first_row` on. */
static void start_beams(struct searcher *searcher, int64_t unfinished, int64_t first_row)
{
    const int64_t count = search_admit(searcher->stepper, searcher->started, unfinished);
    for (int64_t i = 0; i < count; i++) {
        searcher->beams[searcher->started++] = (struct beam){
            .rows = 1, .free_slots = searcher->search->width, .best = -1, .best_score = -INFINITY};
        add_row(searcher, first_row + i, EMPTY_PREFIX);
    }
}

static feint_status take_step(struct searcher *searcher)
{
    const feint_stepper *stepper = searcher->stepper;
    if (!grow(searcher->nodes, searcher->node_capacity,
              searcher->node_count + stepper->sentences * searcher->search->width))
        return out_of_memory(searcher->search->host);
    FEINT_TRY(stepper->advance(stepper, searcher->parents, searcher->words, searcher->rows));
    FEINT_TRY(stepper->likeliest(stepper, searcher->top_k, searcher->likeliest,
                                 searcher->log_probabilities));
    memcpy(searcher->row_nodes, searcher->next_nodes, (size_t)searcher->rows * sizeof(int64_t));
    searcher->rows = 0;
    int64_t first_row = 0, unfinished = 0;
    for (struct beam *beam = searcher->beams; beam < searcher->beams + searcher->started; beam++) {
        const int64_t rows = beam->rows;
        extend_beam(searcher, beam, first_row);
        first_row += rows;
        unfinished += beam->rows > 0;
    }
    start_beams(searcher, unfinished, first_row);
    return FEINT_OK;
}

static feint_status emit_best(struct searcher *searcher, int64_t sentence)
{
    const int64_t best = searcher->beams[sentence].best;
    if (best < 0)
        return feint_fail(searcher->search->host, FEINT_FAILED,
                          "cannot decode: the model's logits are not finite");
    int64_t *end = searcher->output + searcher->search->max_words, *first = end;
    for (const struct node *node = &searcher->nodes[best]; node->previous >= 0;
         node = &searcher->nodes[node->previous])
        *--first = node->word;
    return search_emit(searcher->search, searcher->stepper, sentence, first, end - first);
}

static feint_status search_all(struct searcher *searcher)
{
    const feint_stepper *stepper = searcher->stepper;
    add_node(searcher, (struct node){-1, stepper->start, 0});
    start_beams(searcher, 0, 0);
    while (searcher->rows > 0)
        FEINT_TRY(take_step(searcher));
    for (int64_t sentence = 0; sentence < stepper->sentences; sentence++)
        FEINT_TRY(emit_best(searcher, sentence));
    return FEINT_OK;
}

feint_status beam_decode(void *self, const feint_stepper *stepper)
{
    search *by = self;
    const int64_t rows = stepper->sentences * by->width;
    const int64_t top_k = search_top_k(stepper, by->width);
    int64_t *ids = calloc((size_t)(rows * (4 + top_k) + by->max_words), sizeof *ids);
    if (!ids)
        return out_of_memory(by->host);
    struct searcher searcher = {
        .search = by,
        .stepper = stepper,
        .top_k = top_k,
        .row_nodes = ids,
        .next_nodes = ids + rows,
        .parents = ids + 2 * rows,
        .words = ids + 3 * rows,
        .likeliest = ids + 4 * rows,
        .output = ids + (4 + top_k) * rows,
        .log_probabilities = calloc((size_t)(rows * top_k), sizeof(float)),
        .beams = calloc((size_t)stepper->sentences, sizeof(struct beam)),
        .candidates = calloc((size_t)by->width, sizeof(struct candidate)),
    };
    const bool allocated = searcher.log_probabilities && searcher.beams && searcher.candidates &&
                           grow(searcher.nodes, searcher.node_capacity, 1);
    const feint_status status = allocated ? search_all(&searcher) : out_of_memory(by->host);
    free(ids);
    free(searcher.log_probabilities);
    free(searcher.beams);
    free(searcher.candidates);
    free(searcher.nodes);
    return status;
}
