/* The tokeniser of WMT's mteval-v13a, which sacreBLEU calls 13a. */
#ifndef METRIC_MTEVAL_H
#define METRIC_MTEVAL_H

#include "support/buffer.h"

/* The line with spaces between its tokens, held in `room`; NULL if memory ran out. */
const char *mteval_tokenise(const char *line, buffer room[2]);

#endif
