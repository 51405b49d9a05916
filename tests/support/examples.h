/* Data sets from the built sources and transforms, and examples as short texts. */
#ifndef SUPPORT_EXAMPLES_H
#define SUPPORT_EXAMPLES_H

#include "data/dataset.h"
#include "support/harness.h"

/* Data sets and texts last until the test program ends. */
typedef struct loaded {
    feint_status status;
    dataset *data;
    const char *warnings; /* each ends in a line end */
} loaded;

/* `folder` and `options` may be NULL. */
loaded try_source(const char *name, const char *folder, const char *const *options);
loaded try_transform(const char *name, const char *const *options, dataset *in, uint32_t flags);

/* The data, unless loading it failed. */
dataset *loaded_data(loaded result);

#define SOURCE(name, ...) try_source(name, NULL, ARGUMENTS(__VA_ARGS__))
#define TRANSFORMED(in, name, ...) loaded_data(try_transform(name, ARGUMENTS(__VA_ARGS__), in, 0))

/* What a source's `parse` makes of a line, as `example_text` shows it. */
const char *parsed_text(const char *name, const char *const *options, const char *line);

/* "label: a [marked] word", or "source words => target words | 0-1 1-0". */
const char *example_text(dataset *data, int32_t split, int64_t index);

/* Those of a split, each with a line end. */
const char *split_text(dataset *data, int32_t split);

/* The reverse, without labels: a data set with these texts in its train split. */
dataset *examples_from(const char *const *texts);

/* How many different words a side of the train split has. */
int64_t train_vocabulary(dataset *data, bool of_targets);

#endif
