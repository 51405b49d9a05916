/* Reading sentence pairs from files whose lines correspond. */
#ifndef SOURCE_PAIRS_H
#define SOURCE_PAIRS_H

#include "splits.h"
#include "support/lines.h"
#include "support/words.h"

enum { SOURCE_SIDE, TARGET_SIDE, LINKS_SIDE, SIDES };

extern const char *const side_extensions[SIDES];

/* Starts zeroed but for the settings. */
typedef struct pair_reader {
    const feint_host *host;
    bool (*split_words)(words *into, const char *line);
    int64_t max_words; /* longer sentences are cut */
    bool lenient;      /* empty pairs and links past a sentence's end are dropped, and counted */

    int64_t cut_pairs, empty_pairs, stray_lines;

    lines files[SIDES]; /* the caller opens them; that of the links is optional */
    words sides[SIDES];
    feint_link *links;
    int64_t link_capacity;
} pair_reader;

/* Adds the pairs of the open files, and closes them. */
feint_status pairs_read(pair_reader *reader, split_assigner *assigner);

/* Adds a source sentence alone to the test split. */
feint_status pairs_parse(pair_reader *reader, const char *line, const feint_dataset *data);

void pairs_free(pair_reader *reader);

#endif
