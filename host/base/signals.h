/* SIGINT, SIGTERM and SIGUSR1 ask feint to save its work and stop. */
#ifndef BASE_SIGNALS_H
#define BASE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* From now on they only set the flag. Until then they end the process, as usual. */
void catch_stop_signals(void);

/* Holds them back, so that a child gets none before it can catch them. Gives the mask before. */
sigset_t block_stop_signals(void);

bool stop_requested(void);

#endif
