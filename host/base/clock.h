#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

/* On a clock that never goes back. */
double seconds_now(void);

#endif
