/* The settings of one run, resolved and checked against its plugins' options. */
#ifndef PIPELINE_CONFIG_H
#define PIPELINE_CONFIG_H

#include <jansson.h>

#include "plugins/stage.h"

/* An enabled section. */
typedef struct section {
    const char *name;     /* "model", "metric.f1" */
    const char *kind;     /* "model", "metric" */
    const char *label;    /* "f1"; NULL if it has none */
    const char *where;    /* "exp.ini:12", for messages */
    const plugin *plugin; /* NULL for [train] and [audit] */
    setting *settings;    /* every key but `plugin` and `enabled`: the host's, then the plugin's */
    int64_t count;
} section;

typedef struct axis_point {
    const char *axis;  /* "condition", "train.seed" */
    const char *point; /* "baseline", "1" */
} axis_point;

/* Always has [source], [model], [optimizer], [decoder], [selector], [backend], [train] and [audit].
 * Sections of one kind are in the file's order. */
typedef struct config {
    LIST(section) sections;
    LIST(axis_point) axes; /* named axes, then swept keys, each in the file's order */
    pool memory;
} config;

/* By name; NULL if it is absent or disabled. */
const section *config_section(const config *run, const char *name);

/* The section of a kind that follows `after`, or the first if that is NULL; NULL at the end. */
const section *config_next(const config *run, const char *kind, const section *after);

/* A key that the section is known to have. */
const setting *section_setting(const section *from, const char *key);

/* Makes the section's instance. The config outlives it. */
feint_status section_open(const section *from, stage_context *context, stage **opened);

/* Adds [KIND.LABEL], or [KIND] if `label` is NULL, with the named plugin at its defaults. Pointers
 * to sections are invalid afterwards. */
feint_status config_add(config *run, const char *kind, const char *label, const char *plugin_name);

/* Parses and replaces one key's value. */
feint_status config_set(config *run, const char *section_name, const char *key, const char *text);

/* A copy that shares no memory with the original. */
config *config_copy(const config *run);

/* Every key that has a value, `plugin` included, as {"section.key": number, boolean or text}. */
json_t *config_json(const config *run);

/* A pipeline file, for free(), that loads as this one run wherever it is moved. A path within
 * `folder`, where the file will lie, is written relative to it. */
char *config_text(const config *run, const char *folder);

void config_free(config *run);

#endif
