/* A run's data and model, ready to compute on a device. */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include "evaluate/evaluate.h"

/* Where a process does its part of a run. */
typedef struct placement {
    int32_t threads; /* unless `backend.threads` is set */
    int32_t device;
    int32_t devices; /* that a group of workers shares; 0 if each has its own */
    const feint_world *world;
    const plugin *launcher; /* the collective that has made the world, if one has */
} placement;

/* It points into itself, so it must not move. */
typedef struct session {
    const config *run;
    stage_context context;
    dataset *data;
    stage *backend, *collective, *model_stage;
    device device;
    ranks ranks;
    model *model;
    corpus corpus; /* of `data` */
    char *origin;  /* the folder that `model.from` stands for, once the model has started from it */

    /* Set it if planning has checked the model's files and settings, to spare hashing them twice.
     */
    bool is_planned;

    /* Where an outside model keeps its answers, if it is set before the model is loaded. */
    const char *answers_folder;
} session;

/* All the cores that this process may use, on the first device, alone. */
placement placement_alone(void);

/* The collective that the run names; else the launcher's, if there is one and the back end's memory
 * is the host's; else the back end's own choice. */
feint_status find_collective(const config *run, const plugin *launcher, const plugin **found);

/* Starts the back end, and the collective if there are several ranks. Close the session even on
 * failure. The config outlives it. */
feint_status session_start(session *opened, const config *run, placement where);

/* Loads the run's own data. `identity` is as for `data_load`. */
feint_status session_load_data(session *open, digest *identity);

/* Opens the model that a finished run's folder holds; if that is NULL, the one that training starts
 * from. With data loaded, it also opens the corpus. It refuses damaged weights, and a head that
 * would stay random. */
feint_status session_load_model(session *open, const char *folder);

/* The commit of the hub model that it has started from, or NULL. */
const char *session_hub_commit(const session *open);

/* The stages behind an evaluation. They start zeroed, and may warn as they close. */
typedef struct eval_stages {
    scorer scorer;
    decoding decoding;
} eval_stages;

typedef bool metric_filter(const section *metric, const void *context);

/* Readies the evaluation of a split by the [metric] sections that `wanted` accepts, or by all if it
 * is NULL. Close the eval_stages even on failure. */
feint_status session_open_eval_stages(session *open, metric_filter *wanted, const void *context,
                                      int32_t split, eval_stages *opened, evaluation *task);
void eval_stages_close(eval_stages *open);

void session_close(session *open);

/* A finished run's model on another session's device. Close it even on failure. */
typedef struct saved_model {
    config *run;
    stage *stage;
    model *model;
} saved_model;

feint_status saved_model_open(session *host, const char *folder, saved_model *opened);
void saved_model_close(saved_model *open);

#endif
