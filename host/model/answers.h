/* What an outside model has answered, by text. It can also be kept in a file, a line of JSON for
 * each request, from which stopped work resumes. */
#ifndef MODEL_ANSWERS_H
#define MODEL_ANSWERS_H

#include <feint/predictor.h>
#include <stdbool.h>

#include "base/digest.h"
#include "base/names.h"

/* Starts zeroed. */
typedef struct answer_store {
    names *labels; /* the model's; if it has none, the first answer gives them */
    bool may_abstain;
    names keys;
    LIST(double) probabilities; /* [keys, labels] */
    char *path;                 /* NULL unless there is a file */
    int file;
} answer_store;

/* What a question is known by. `second` may be NULL. */
digest answer_key(int round, const char *text, const char *second);

/* [labels], until the next addition; NULL if it is not known. */
const double *answers_find(const answer_store *in, const char *key);

/* Fails, with a reason that follows "the model ...", unless the answer has the model's labels and
 * `count` rows of probabilities. */
feint_status answers_check(const answer_store *against, const feint_answer *answer, int64_t count);

/* Adds a checked answer to `count` questions, and appends it to any file. */
feint_status answers_add(answer_store *to, const char *const *keys, int64_t count,
                         const feint_answer *answer);

/* Reads the file, which it creates if need be. An unfinished last line is cut off. */
feint_status answers_open_file(answer_store *into, const char *path);
void answers_remove_file(answer_store *of);

/* Leaves the file, unless that is empty. */
void answers_free(answer_store *freed);

#endif
