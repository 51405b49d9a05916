/* All that differs between classifiers, outside models and generators. The rest of the host calls
 * these slots, or the functions of corpus.h, batch.h and outcomes.h that wrap them. */
#ifndef MODEL_KIND_H
#define MODEL_KIND_H

#include "model/outcomes.h"

/* What a generator is fed as the word before; a classifier ignores it. */
typedef struct teacher_forcing {
    bool by_model; /* the model gives the rate */
    double rate;   /* the chance of the reference's word, drawn once for each step */
    uint64_t key;  /* of those draws */
} teacher_forcing;

/* A forward pass as training needs it. An entry is one decision's attention on one piece. */
typedef struct forward {
    feint_tensor *losses;        /* [decisions, 1]: cross-entropies */
    feint_tensor *log_attention; /* [entries, heads] */
    feint_tensor *segments;      /* one for each decision */
    const uint8_t *marks;        /* [entries] */

    feint_tensor *logits;       /* a classifier's, [decisions, outputs] */
    feint_tensor **step_logits; /* or a generator's, one for each step; joining them is costly */
} forward;

/* Each example's last decision, given the reference's words before it. */
typedef struct last_decisions {
    feint_tensor *logits;        /* [examples, outputs] */
    feint_tensor *log_attention; /* [entries, heads]; NULL if the model shows none */
    const int64_t *first_entry;  /* [examples] */
} last_decisions;

typedef struct model_kind {
    const char *name;
    int64_t batch_pieces; /* a good size for a batch of evaluation on a processor */

    /* Its decisions follow a reference sentence, whose links name source words by their places. So
     * an audit explains the reference's word, and hides source words without moving the others. */
    bool follows_reference;

    /* Fills what the lexicon still lacks from the data, which may be NULL, and then declares the
     * parameters. `origin` names the lexicon's source in messages. */
    feint_status (*build)(model *m, const dataset *data, const char *origin);

    /* Numbers the corpus's labels or target words. */
    feint_status (*index_answers)(corpus *into);

    int64_t (*decisions)(const corpus *from, const stored_example *example);
    int64_t (*tokens)(const corpus *from, const stored_example *example);

    /* Given `examples`, which it may reorder, fills in the rest of a batch. */
    void (*pack)(batch *into);

    /* [pieces]: the marks that hold for one decision of the batch's `index`th example. */
    const uint8_t *(*decision_marks)(const batch *input, int64_t index, int64_t decision);

    /* These run the model on a tape that has begun. For `forward`, every decision has an answer. */
    feint_status (*forward)(model *m, batch *input, teacher_forcing forcing, forward *result);
    feint_status (*last_decisions)(model *m, batch *input, last_decisions *result);
    feint_status (*outcomes)(model *m, batch *input, bool forced, outcomes *result);
} model_kind;

extern const model_kind classifier_kind, outside_kind, generator_kind;

/* ---- For the kinds themselves ---- */

/* Sets `m->input`: the tokenizer's description if there is one, else `whole_words` with the
 * lexicon's size. Fails if that leaves no vocabulary. */
feint_status model_describe_input(model *m, feint_vocabulary whole_words, const char *origin);

/* Calls a `build` slot of the plugin. */
feint_status model_build(model *m,
                         feint_status (*build)(void *, const feint_tape *, const feint_task *),
                         int64_t outputs);

enum { ANY_COLUMNS = -1 };

/* Checks a tensor that the plugin gave back. */
feint_status model_expect(const model *m, const char *what, const feint_tensor *x, int64_t rows,
                          int64_t columns);

/* Packs the pieces of the batch's examples, in their order. */
void batch_pack_inputs(batch *into);

#endif
