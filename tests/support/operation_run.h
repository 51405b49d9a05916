/* One operation case, set up in a back end's memory. Every operand lies between guard zones, at an
 * address that only suits its element. */
#ifndef SUPPORT_OPERATION_RUN_H
#define SUPPORT_OPERATION_RUN_H

#include "support/operation_cases.h"

typedef struct buffer {
    operand shape; /* and its first values */
    feint_view view;
    char *device;
    char *image; /* what the host last sent or fetched, guards and all */
    int64_t bytes;
} buffer;

typedef struct case_run {
    stage *backend;
    const operation_case *of;
    const feint_operation *operation;
    const char *fault; /* the first; nothing more is run after one */
    feint_call call;
    buffer in[FEINT_MOST_INPUTS];
    buffer out[FEINT_MOST_OUTPUTS];
    buffer in_gradient[FEINT_MOST_INPUTS]; /* shared ones are all at the first's place */
    buffer out_gradient;
} case_run;

/* Sends the inputs. The run must not move afterwards. */
void case_run_open(case_run *t, stage *backend, const operation_case *of);
void case_run_close(case_run *t);

/* Each sends its outputs' first values, runs, fetches them, and checks that nothing else changed.
 * Bit i of `wanted` asks for the gradient of input i. */
void case_run_forward(case_run *t);
void case_run_backward(case_run *t, unsigned wanted);

/* Sends a changed image of an input, as a new version if it has one. */
void case_run_send(case_run *t, buffer *changed);

/* Where the `index`th element is in the image, and its value. */
void *buffer_element(const buffer *b, int64_t index);
double buffer_value(const buffer *b, int64_t index);

/* The first value of the `index`th element of any gradient. */
float gradient_seed(int64_t index);

#endif
