/* The tokenizer's inputs and answers as JSON, in the form that the Python scripts beside this use.
 */
#ifndef ORACLE_ENCODING_H
#define ORACLE_ENCODING_H

#include "tokenizer/tokenizer.h"

/* A host that keeps the reason for a failure in `error_message`. */
const feint_host *plain_host(void);

/* From an object with the names of the fields, which outlives the result. */
tokenizer_input input_from_json(const json_t *object);

/* [[id, segment, sentence, start, end], ...] */
json_t *pieces_as_json(const feint_encoded_text *encoding);

#endif
