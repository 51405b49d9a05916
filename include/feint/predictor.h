/* A model that runs outside the host, such as a program or a server: texts in, probabilities out.
 * It is the third main interface of the kind "model", beside classifier.h and generator.h. Since
 * ABI 1.1.
 *
 * It cannot be trained, so its `defaults` should hold "train.epochs = 0". It has no taps and shows
 * no attention: a metric that needs both a model and marks is refused. `create` must not reach the
 * model; the first `predict` may.
 *
 * The host cuts the work into requests, checks every answer, and keeps the answers, so that no text
 * is asked twice. Answers kept on disk are shared by instances that differ only in inert options.
 */
#ifndef FEINT_PREDICTOR_H
#define FEINT_PREDICTOR_H

#include "plugin.h"

#define FEINT_PREDICTOR "feint.predictor/1"

/* What one call to the model carries. */
typedef struct feint_request {
    uint32_t size;
    uint32_t reserved;
    int64_t count;                   /* at least 1 */
    const char *const *texts;        /* [count] */
    const char *const *second_texts; /* [count]: of a pair of sentences; else the entry is NULL */
} feint_request;

/* Allocated by the plugin. */
typedef struct feint_answer {
    uint32_t size;
    uint32_t reserved;
    int64_t classes;             /* at least 2 */
    const char *const *labels;   /* [classes]: distinct, and the same in every answer */
    const double *probabilities; /* [texts, classes]: from 0 to 1, and each row adds up to 1 */
    const char *quote; /* the start of the model's reply, for a message; without any secret */
} feint_answer;

/* The requests of one `predict`. When a slot fails, the reason is already said: return its status.
 */
typedef struct feint_requests feint_requests;
struct feint_requests {
    uint32_t size;
    uint32_t reserved;
    int64_t count;
    const feint_request *const *items; /* [count] */

    /* Call it before each call to the model, a repeated one too. It fails at the cap. */
    feint_status (*count_call)(const feint_requests *requests);

    /* Hands over the answer to `items[index]`. Call it as soon as that is known, in any order: the
     * host keeps it even if the rest fails. */
    feint_status (*answer)(const feint_requests *requests, int64_t index,
                           const feint_answer *answer);

    /* Call it at least five times a second while waiting. It fails once the user asks to stop. */
    feint_status (*keep_going)(const feint_requests *requests);
};

/* Allocated by the host, which sets 1 and 0, and filled by the plugin. */
typedef struct feint_predictor_limits {
    uint32_t size;
    uint32_t reserved;
    int64_t request_texts; /* the most texts in a request */
    int64_t most_calls;    /* the cap on an instance's calls; 0 for none */
} feint_predictor_limits;

/* Unknown bits are ignored. */
enum {
    /* A row of an answer may be all NaN: the model's reply to that text was none of the classes.
     * The host counts such texts and leaves them out. Without this flag, NaN is an error. */
    FEINT_PREDICTOR_MAY_ABSTAIN = 1,
};

typedef struct feint_predictor {
    uint32_t size;
    uint32_t flags;

    /* Called once, before `predict`. */
    void (*describe)(void *self, feint_predictor_limits *limits);

    /* Answers every request, or fails. After a failure the host only destroys the instance. */
    feint_status (*predict)(void *self, const feint_requests *requests);
} feint_predictor;

#endif
