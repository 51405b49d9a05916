/* Plugins made from the templates, as they are or with a fault planted. */
#ifndef KIT_TEMPLATES_H
#define KIT_TEMPLATES_H

#include "support/harness.h"

#define TEMPLATES SOURCE_DIR "/host/scaffold/templates"

/* The library of a kind's template. */
const char *built_template(const char *kind);

/* Compiles C code into the scratch file `name`, and gives its path. `flag` may be NULL. */
const char *compile_library(const char *name, const char *code, const char *flag);

/* A kind's template, in which the first `right` has become `wrong`. */
const char *template_with_fault(const char *kind, const char *right, const char *wrong);

#endif
