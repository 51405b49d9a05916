/* A tiny task for each model, on the same few sentences. */
#ifndef GPU_TASKS_H
#define GPU_TASKS_H

#include "oracle/rig.h"

enum { EMBEDDING, BILSTM, SEQ2SEQ, BERT, TRANSFORMER, TASKS };
enum { TASK_EXAMPLES = 6 };

typedef struct task {
    const char *model;
    const char *penalty;
    const char *const *options; /* the model's */
} task;

extern const task tasks[TASKS];

/* The task's model and examples on a back end. */
void task_open(int which, const char *backend, rig *opened);

/* Writes the task's data, and a pipeline that trains on it for two epochs. Returns its path. */
const char *task_pipeline(int which);

#endif
