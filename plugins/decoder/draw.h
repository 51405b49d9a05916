/* Drawing a word from a row of logits. */
#ifndef DECODER_DRAW_H
#define DECODER_DRAW_H

#include <stdint.h>

/* How many floats of scratch `draw_word` needs. */
int64_t draw_scratch_size(int64_t vocabulary);

/* The word at which the running sum of softmax(logits / temperature), taken without the word
 * `banned`, passes `uniform`. -1 if the logits give no distribution. */
int64_t draw_word(const float *logits, int64_t vocabulary, int64_t banned, double temperature,
                  double uniform, float *scratch);

#endif
