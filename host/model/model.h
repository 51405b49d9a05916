/* A model plugin with all that belongs to it: its lexicon, its tape and its weights. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <feint/classifier.h>
#include <feint/generator.h>
#include <feint/pretrained.h>
#include <feint/tokenizer.h>

#include "model/lexicon.h"
#include "model/origin.h"
#include "store/safetensors.h"
#include "tape/tape.h"

struct section;

typedef struct model {
    stage *stage;
    const struct model_kind *kind;
    const feint_classifier *classifier; /* one of these three is set */
    const feint_generator *generator;
    struct outside_model *outside;
    const feint_tokenizer *tokenizer; /* these may be NULL; at most one tokenizer is set */
    const feint_text_tokenizer *text_tokenizer;
    const feint_pretrained *pretrained;
    struct subwords *subwords; /* the run's [tokenizer] */

    int32_t head;       /* a FEINT_HEAD_...; classes, unless a classifier says otherwise */
    double audit_scale; /* the unit in which an audit measures a regression's number; at first 1 */
    lexicon lexicon;
    feint_vocabulary input;
    tape *tape;

    /* Where the first weights come from; between `model_declare` and `model_materialise`. */
    safetensors origin;
    const char **origin_names; /* of each parameter there, or NULL if it starts fresh */
    pool memory;
} model;

/* Fixes the lexicon and the parameters' shapes, and checks them against the stored weights. The
 * lexicon comes from `folder`, a run or a pretrained model; what that lacks, or all if it is NULL,
 * comes from `data`. Without `data`, the folder is the run's own, and nothing starts fresh. Needs
 * no device. The stage outlives the model. */
feint_status model_declare(stage *instance, const char *folder, const dataset *data, model **made);

/* The same with a run's [tokenizer], which may be NULL, and outlives the model. */
feint_status model_declare_tokenized(stage *instance, const struct section *tokenizer,
                                     const char *folder, const dataset *data, model **made);

/* Puts the parameters on a device: those of the folder, and the rest drawn from the stage's seed.
 */
feint_status model_materialise(model *m, const device *on, const ranks *team);

/* Accepts NULL. */
void model_free(model *m);

/* The classes of a classifier; else 0. */
int64_t model_classes(const model *m);

/* Whether it has a tokenizer of its own, of either kind. */
bool model_has_pieces(const model *m);

/* One of those pieces as text, which lasts as long as the model. */
const char *model_spell(const model *m, int64_t piece);

/* A class's label; null if the class is negative. */
json_t *model_label_json(const model *m, int64_t class_number);

/* Writes all but the weights that `model_declare` needs from a folder. */
feint_status model_save_description(model *m, const char *folder);

/* A parameter as files hold it. */
named_view stored_parameter(const parameter *weights);

feint_status model_save_weights(const model *m, const char *path);
feint_status model_load_weights(model *m, const char *path);

#endif
