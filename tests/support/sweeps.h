/* Tiny pipelines, and what `feint run` leaves in a folder of the scratch folder. */
#ifndef SUPPORT_SWEEPS_H
#define SUPPORT_SWEEPS_H

#include "support/harness.h"

/* Each is one run, which takes a moment. [train] comes last, so that more keys can follow. */
#define TINY_CLASSIFIER                                                                            \
    "[source]\nplugin = synthetic\ntrain_size = 120\ndev_size = 40\ntest_size = 50\n"              \
    "[model]\nplugin = embedding-attention\nembedding = 8\n"                                       \
    "[penalty]\nplugin = mean\nlambda = 0.5\n"                                                     \
    "[optimizer]\nlearning_rate = 0.02\n[backend]\nthreads = 1\n"                                  \
    "[metric.accuracy]\n[metric.attention-ratio]\n"                                                \
    "[train]\nepochs = 3\nbatch_size = 4\n"

#define TINY_GENERATOR                                                                             \
    "[source]\nplugin = synthetic\ntask = copy\ntrain_size = 64\ndev_size = 12\ntest_size = 12\n"  \
    "max_length = 4\nsymbols = 6\n"                                                                \
    "[model]\nplugin = seq2seq\nsource_embedding = 6\ntarget_embedding = 6\nencoder_hidden = 8\n"  \
    "decoder_hidden = 8\n"                                                                         \
    "[penalty]\nplugin = pooled\nlambda = 0.5\n"                                                   \
    "[optimizer]\nlearning_rate = 0.02\n[backend]\nthreads = 1\n[decoder]\nmax_words = 6\n"        \
    "[metric.accuracy]\n[metric.attention-ratio]\n"                                                \
    "[train]\nepochs = 3\nbatch_size = 8\nshuffle = true\n"

/* The "runs" of a sweep's results.json, and one of them. */
json_t *sweep_runs(const char *out);
json_t *sweep_run(const char *out, size_t index);

/* The path of a file in that run's folder; "" gives the folder. */
const char *sweep_file(const char *out, size_t index, const char *name);

/* A member by a path such as "metrics.test.accuracy"; the test fails if there is none. */
json_t *member(const json_t *object, const char *path);
const char *member_text(const json_t *object, const char *path);
double member_number(const json_t *object, const char *path);

/* A file of JSON Lines, or such output, as an array. */
json_t *parse_json_lines(const char *text);

/* The SHA-256 of a file. */
const char *file_hash(const char *path);

#endif
