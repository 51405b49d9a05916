/* The sections that a pipeline may have, and the keys in them that belong to the host. */
#ifndef PIPELINE_KEYS_H
#define PIPELINE_KEYS_H

#include <feint/option.h>
#include <stdbool.h>

/* The section that every pipeline has unless it disables it. */
#define DEFAULT_REPORTER "reporter.text"

/* The indices of the choices of `train.keep`. */
enum { KEEP_SELECTED, KEEP_ALL, KEEP_NONE };

/* And of `tokenizer.vocabulary`. */
enum { VOCABULARY_JOINT, VOCABULARY_SEPARATE, VOCABULARY_TARGET };

/* The same for a metric's `examples`. */
enum { EXAMPLES_ALL, EXAMPLES_MARKED, EXAMPLES_UNMARKED };

typedef enum { LABEL_NEVER, LABEL_OPTIONAL, LABEL_ALWAYS } label_rule;

typedef struct section_kind {
    const char *name;
    label_rule label;
    bool is_stage;                   /* it has a plugin */
    bool in_every_run;               /* stated or not */
    const char *default_plugin;      /* may be NULL */
    const feint_option *const *keys; /* as `host_keys` gives them */
} section_kind;

/* Ends in a kind without a name. */
extern const section_kind section_kinds[];

/* NULL if there is none of that name. */
const section_kind *section_kind_find(const char *name);

/* The host's keys in sections of a kind, besides `plugin` and `enabled`. The list ends in NULL, and
 * is empty for an unknown kind. The options have no fields. */
const feint_option *const *host_keys(const char *kind);

/* `model.from`: text, which is a path if it looks like one. */
extern const feint_option model_from_key;

/* A metric's `examples`. A plugin may be older than it, so an option of that name takes its place.
 */
extern const feint_option metric_examples_key;

/* `enabled`, which every section has. */
extern const feint_option enabled_key;

#endif
