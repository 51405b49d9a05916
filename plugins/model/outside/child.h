/* A program at the other end of two pipes. It and all that it starts end with this process, however
 * that ends. */
#ifndef OUTSIDE_CHILD_H
#define OUTSIDE_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts zeroed. */
typedef struct child {
    pid_t group; /* of processes, or 0; its leader kills it when `lifeline` closes */
    pid_t pid;   /* 0 once it has ended */
    int status;  /* then as waitpid gave it */
    int input;   /* its standard input; never blocks, and never raises SIGPIPE */
    int output;  /* its standard output */
    int unread;  /* the input's other end, which we hold against SIGPIPE */
    int lifeline;
} child;

/* Starts `arguments[0]`, found as a shell would, in `folder`. Gives 0 or an errno. Stop it even on
 * failure. */
int child_start(child *started, char *const *arguments, const char *folder);

/* Waits at most that long. */
bool child_has_ended(child *which, double seconds);

/* Closes its input, gives it that long to end, and kills what is left. */
void child_stop(child *stopped, double seconds);

#endif
