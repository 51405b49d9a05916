/* Where a run stands: its audit's verdict, or why it has none. */
#ifndef HTML_STANDING_H
#define HTML_STANDING_H

#include "study.h"

/* The verdicts, most serious first, and from UNAUDITED on the reasons for having none. */
typedef enum standing {
    HIDDEN,
    VISIBLE,
    RELIANCE,
    NO_EVIDENCE,
    TOO_FEW,
    CLEARED,
    UNAUDITED,
    FAILED,
    UNFINISHED,
    STANDINGS
} standing;

standing standing_of(const saved_run *saved);

/* The audit's summary, or why there is none. */
const char *reason_for_standing(const saved_run *saved);

/* It says "2/5 seeds" too, if there are several. */
void write_badge(standing shown, int64_t count, int64_t seeds, buffer *out);

#endif
