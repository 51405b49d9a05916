/* The sections and keys that the files and the command line give, before any plugin is loaded. */
#ifndef PIPELINE_OUTLINE_H
#define PIPELINE_OUTLINE_H

#include "base/names.h"
#include "pipeline/keys.h"

enum { MOST_SECTIONS = 256, COMMAND_LINE_LAYER = 1000 };

typedef struct origin {
    const char *where;  /* "exp.ini:12", or "--set train.seed=2" */
    const char *folder; /* from which relative paths are taken; NULL in a model's defaults */
    int layer;          /* a file's is higher than that of the file that it extends */
} origin;

/* One "key = value" of a file, a sweep's point or --set. */
typedef struct statement {
    struct heading *heading;
    const char *key;
    const char *list;  /* the value with its quotes, as a list needs it; NULL for the default */
    const char *plain; /* the same without quotes around it */
    origin from;
    const struct point *point; /* of the sweep; NULL if it applies to every run */
    bool is_for_other_plugin;  /* the key belongs to a plugin that other runs use here */
    bool takes_effect;         /* in at least one run */
} statement;

typedef LIST(statement *) statements;

/* A section that a header or a key names. */
typedef struct heading {
    const char *name;
    const section_kind *kind;
    const char *label;  /* may be NULL */
    const char *where;  /* of its header, or else of its first mention */
    bool in_every_run;  /* unless a statement disables it */
    statements plugins; /* every statement of its `plugin`, layer by layer */
} heading;

/* Starts zeroed. */
typedef struct outline {
    LIST(heading *) headings; /* in the order of first mention */
    statements from_files;    /* those of every run; a later one overrides */
    statements from_command;
    pool memory;
} outline;

/* Finds or adds a section, once its name is checked. */
feint_status outline_heading(outline *stated, const char *name, const char *where, heading **found);

/* Makes a statement about "section.key", which the caller puts on a list. */
feint_status outline_statement(outline *stated, const char *address, const char *value, origin from,
                               statement **made);

/* The last statement about a key, or NULL. */
statement *last_statement(const statements *among, const heading *about, const char *key);

/* The value of an `enabled` key, in which NULL and "" are true. */
feint_status parse_enabled(const char *value, const char *where, bool *enabled);

/* "; did you mean 'x'?", or "" if nothing was near. */
const char *did_you_mean(const suggestion *nearest, pool *memory);

void outline_free(outline *stated);

#endif
