/* Pipelines from text, with the plugins of described.c. */
#ifndef PIPELINE_LOADING_H
#define PIPELINE_LOADING_H

#include "pipeline/pipeline.h"
#include "support/harness.h"

#define DESCRIBED_FOLDER BUILD_DIR "/tests/pipeline/described"

/* The least that loads: four lines, of which [source] is last, so that keys can follow. */
#define LEAST "[model]\nplugin = wide\n[source]\nplugin = sample\n"

#define SET(...) (&(overrides){.set = ARGUMENTS(__VA_ARGS__)})
#define ONLY(...) (&(overrides){.only = ARGUMENTS(__VA_ARGS__)})

/* The latest that was loaded. */
extern pipeline loaded;

feint_status load_file(const char *path, const overrides *changes);

/* Through the scratch file exp.ini. */
feint_status load(const char *text, const overrides *changes);

/* The text of "section.key" in one run; "(unset)" or "(absent)" if it has none. */
const char *value_in(int64_t run, const char *address);

/* The same for all runs, separated by spaces. */
const char *values(const char *address);

#define assert_values(address, wanted) assert_string_equal(values(address), wanted)

/* A group's setup and teardown. */
int find_described(void **state);
int unload(void **state);

#endif
