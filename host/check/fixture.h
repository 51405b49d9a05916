/* A model at work on a few awkward examples, for checks. Like a check_context, it is never freed.
 */
#ifndef CHECK_FIXTURE_H
#define CHECK_FIXTURE_H

#include "check/context.h"
#include "train/objective.h"

/* In each split. Among them are an empty text, and texts with no and with only marked words. */
enum { SAMPLES = 8 };

/* Labelled texts, or sentence pairs with links; or, if `bare`, the same words and nothing else. */
feint_status sample_data(bool of_pairs, bool bare, dataset **made);

/* It points into itself, so it must not move. */
typedef struct model_fixture {
    device device;
    ranks ranks;
    dataset *data;
    model *model;
    corpus corpus;
    batch input;
} model_fixture;

/* Starts the default back end, and nothing else. */
feint_status fixture_start_device(check_context *test, model_fixture *made);

/* With a new instance of the tested plugin, which is a model. */
feint_status fixture_open_tested(check_context *test, model_fixture *made);

/* With a small, untrained model of the host's own, for a plugin that works on a model. */
feint_status fixture_open_stand_in(check_context *test, bool generates, model_fixture *made);

/* Makes the attempt for a classifier and for a generator, as far as the tested plugin's needs
 * allow. */
feint_status with_each_model(check_context *test,
                             feint_status (*attempt)(check_context *test, bool of_generator));

#endif
