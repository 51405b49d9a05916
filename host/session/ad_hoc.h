/* A model that the command line names, with no pipeline: a hub model, a folder, a run, a server or
 * a program. Its flags stand for keys, and make a run that trains nothing. */
#ifndef SESSION_AD_HOC_H
#define SESSION_AD_HOC_H

#include "session/session.h"

/* "section.key=value". Starts zeroed. */
typedef struct setting_list {
    LIST(const char *) lines;
    pool memory;
} setting_list;

FEINT_PRINTF(2, 3) void settings_add(setting_list *to, const char *format, ...);

/* Adds a key with one value, whatever characters that has; nothing if the value is NULL. */
void settings_put(setting_list *to, const char *key, const char *value);

/* Adds lines from a list that ends in NULL, and gives all of its own as such a list. */
const char *const *settings_finish(setting_list *list, const char *const *last);

void settings_free(setting_list *freed);

/* A flag that stands for one of the model's keys. */
typedef struct model_flag {
    const char *flag, *key, *value;
} model_flag;

typedef struct model_request {
    const char *name;           /* NULL for a program */
    bool is_operand;            /* the name is that of a run, or else a mistake */
    const char *const *program; /* its arguments, ending in NULL */
    const model_flag *flags;    /* those that were given; ends in one without a key */
} model_request;

/* Starts zeroed. */
typedef struct ad_hoc {
    config *run;
    char *stored; /* the folder of the finished run that is the model; else NULL */
} ad_hoc;

/* `data` is a table of texts, which becomes the test split; it and `encoding` may be NULL.
 * `changes` end in NULL, and outweigh all else. Free it even on failure. */
feint_status ad_hoc_make(const model_request *asked, const char *data, const char *encoding,
                         const char *const *changes, ad_hoc *made);

/* Into a started session, which may have data. */
feint_status ad_hoc_load_model(const ad_hoc *from, session *open);

void ad_hoc_free(ad_hoc *freed);

#endif
