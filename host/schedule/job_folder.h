/* What a job's folder holds, and what is left to do there. Damaged work counts as not done. */
#ifndef SCHEDULE_JOB_FOLDER_H
#define SCHEDULE_JOB_FOLDER_H

#include "schedule/plan.h"

typedef enum work_left { WORK_TRAIN, WORK_RESUME, WORK_RESCORE, WORK_NONE } work_left;

/* A quiet look, which may be repeated while another process works there. It trusts a checkpoint. */
feint_status job_work(const job *planned, work_left *left);

/* The same, but it also verifies a checkpoint, and names any damage on standard error. */
feint_status job_review(const job *planned, work_left *left);

/* Readies a job's locked folder for `execute_run`: what stays there has been verified. */
feint_status job_prepare(const job *planned);

#endif
