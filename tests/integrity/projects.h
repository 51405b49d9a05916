/* Small projects for the tests of this folder. FEINT_UNDER_TEST names another program than the
 * built one, such as an earlier release. */
#ifndef INTEGRITY_PROJECTS_H
#define INTEGRITY_PROJECTS_H

#include "support/sweeps.h"

const char *program_under_test(void);

#undef FEINT
#define FEINT(...) run_program(program_under_test(), ARGUMENTS(__VA_ARGS__), NULL)
#define START_FEINT(...) start_program(program_under_test(), ARGUMENTS(__VA_ARGS__), NULL)
#define TOOL(program, ...) assert_exit(run_program(program, ARGUMENTS(__VA_ARGS__), NULL), 0)

#define BERT_CHECKPOINT SOURCE_DIR "/tests/abi/stored/bert-checkpoint"

/* Reads rows.csv, from which it carves its splits, and words.txt. [train] comes last. */
#define TABLE_PIPELINE                                                                             \
    "[source]\nplugin = table\ntrain = rows.csv\n[transform.mark-words]\nfile = words.txt\n"       \
    "[model]\nplugin = embedding-attention\nembedding = 4\n[optimizer]\nlearning_rate = 0.05\n"    \
    "[backend]\nthreads = 1\n[metric.accuracy]\n[metric.loss]\n[audit]\nexplained = 1\n"           \
    "[train]\nepochs = 2\nbatch_size = 16\n"

/* [train] comes last. */
#define BERT_PIPELINE(from)                                                                        \
    "[source]\nplugin = synthetic\ntrain_size = 16\ndev_size = 4\ntest_size = 6\n"                 \
    "[model]\nplugin = bert\nfrom = " from "\n[selector]\nplugin = last\n[backend]\nthreads = 1\n" \
    "[metric.loss]\n[audit]\nexplained = 0\n[train]\nepochs = 1\nbatch_size = 8\n"

/* A table with rows `first` to `last`, in that direction. A pronoun gives each row's class. */
const char *table_rows(int first, int last);

/* Writes FOLDER/exp.ini with the files that TABLE_PIPELINE reads, and runs it into FOLDER/out,
 * which it returns. */
const char *run_project(const char *folder, const char *pipeline_text);

/* What `feint eval --json` has printed for its first run's test split. */
json_t *test_metrics(ran result);

/* Waits until a file holds a text; "" waits for the file alone. */
void await_text(const char *path, const char *text);

#endif
