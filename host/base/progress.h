/* Progress on standard error: on a terminal, a bar with the rate and the time left; elsewhere, an
 * occasional plain line. Work that ends soon shows nothing. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    const char *label, *unit; /* borrowed until `progress_end` */
    int64_t total;            /* 0 if unknown; may be changed on the way */
    int64_t done_before;      /* set it for work that resumes, so that the rate is right */
    double began, next_shown; /* in seconds */
    bool on_terminal, drawn;
} progress;

/* `unit` is a plural such as "examples"; "B" counts bytes. */
progress progress_begin(const char *label, const char *unit, int64_t total);

/* Cheap enough to call at every step. `detail` may be NULL. */
void progress_show(progress *bar, int64_t done, const char *detail);

/* Takes the bar off the terminal. */
void progress_end(progress *bar);

#endif
