/* A plugin's keys. The host checks their values, prints their help, and stores each value in a
 * field of the instance before `create`. Text stays the host's, and outlives the instance. */
#ifndef FEINT_OPTION_H
#define FEINT_OPTION_H

#include "abi.h"

/* An option's type, the type of its field, and the field's value when the option is unset. */
enum {
    FEINT_TYPE_INTEGER = 1, /* int64_t; INT64_MIN */
    FEINT_TYPE_REAL = 2,    /* double; NaN */
    FEINT_TYPE_FLAG = 3,    /* int32_t, 0 or 1; -1 */
    FEINT_TYPE_CHOICE = 4,  /* int32_t, the place in `choices` from 0; -1 */
    FEINT_TYPE_TEXT = 5,    /* const char *; NULL */
    FEINT_TYPE_PATH = 6,    /* const char *, made absolute; NULL */
    FEINT_TYPE_LIST = 7,    /* const char *const *, ending in NULL; NULL */
};

/* Unknown bits are refused. */
enum {
    FEINT_OPTION_REQUIRED = 1,  /* the user must set it */
    FEINT_OPTION_INERT = 2,     /* it never changes a run's weights, so it is no part of its id */
    FEINT_OPTION_KEPT = 4,      /* a path to a small file, of which a run's folder keeps a copy */
    FEINT_OPTION_PENALISED = 8, /* inert in a run without penalties, so that baselines are shared */
    FEINT_OPTION_TRAINING = 16, /* only training reads it: other commands refuse it; since 1.1 */
};

typedef struct feint_option {
    uint32_t size;
    uint32_t type;
    uint32_t flags;
    uint32_t offset;      /* of the field in the instance */
    const char *name;     /* lower case, digits and '_' */
    const char *fallback; /* the default as a user would write it; NULL leaves the option unset */
    const char *help;     /* a sentence or two */
    const char *choices;  /* for a choice: its words, separated by '|' */
    double least;         /* for a number: its range, ends included */
    double most;
} feint_option;

/* For C, at file scope. The option is named after its field; the last argument is the help, and
 * may be followed by `.flags = ...`:
 *
 *     .options = FEINT_OPTIONS(FEINT_INTEGER(struct beam, width, "5", 1, 1024, "Beams kept.")) */
#define FEINT_OPTIONS(...) ((const feint_option *const[]){__VA_ARGS__, NULL})

#define FEINT_OPTION(instance, field, ...)                                                         \
    (&(const feint_option){                                                                        \
        .size = sizeof(feint_option), .offset = offsetof(instance, field), __VA_ARGS__})

/* Does not compile unless the field has the C type that the option's type stores. */
#define FEINT_TYPED(instance, field, c_type, option_type, default_text, ...)                       \
    FEINT_OPTION(instance, field, .name = #field, .fallback = (default_text),                      \
                 .type = _Generic(((instance *)0)->field, c_type                                   \
                                  : (option_type)),                                                \
                 __VA_ARGS__)

#define FEINT_INTEGER(instance, field, default_text, low, high, ...)                               \
    FEINT_TYPED(instance, field, int64_t, FEINT_TYPE_INTEGER, default_text, .least = (low),        \
                .most = (high), .help = __VA_ARGS__)
#define FEINT_REAL(instance, field, default_text, low, high, ...)                                  \
    FEINT_TYPED(instance, field, double, FEINT_TYPE_REAL, default_text, .least = (low),            \
                .most = (high), .help = __VA_ARGS__)
#define FEINT_FLAG(instance, field, default_text, ...)                                             \
    FEINT_TYPED(instance, field, int32_t, FEINT_TYPE_FLAG, default_text, .help = __VA_ARGS__)
#define FEINT_CHOICE(instance, field, default_text, words, ...)                                    \
    FEINT_TYPED(instance, field, int32_t, FEINT_TYPE_CHOICE, default_text, .choices = (words),     \
                .help = __VA_ARGS__)
#define FEINT_TEXT(instance, field, default_text, ...)                                             \
    FEINT_TYPED(instance, field, const char *, FEINT_TYPE_TEXT, default_text, .help = __VA_ARGS__)
#define FEINT_PATH(instance, field, ...)                                                           \
    FEINT_TYPED(instance, field, const char *, FEINT_TYPE_PATH, NULL, .help = __VA_ARGS__)
#define FEINT_LIST(instance, field, default_text, ...)                                             \
    FEINT_TYPED(instance, field, const char *const *, FEINT_TYPE_LIST, default_text,               \
                .help = __VA_ARGS__)

#endif
