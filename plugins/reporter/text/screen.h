/* Lines of a terminal, written at given places. Widths count its columns, not bytes. */
#ifndef TEXT_SCREEN_H
#define TEXT_SCREEN_H

#include "results/figures.h"

enum { COLUMN_GAP = 3, INDENT = 2 };

typedef struct screen {
    buffer *out;
    int64_t line_start;
    buffer scratch;
} screen;

static inline int64_t wider(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Where a column starts, given where the one before it ends. */
static inline int64_t column_start(int64_t previous_end)
{
    return previous_end > 0 ? previous_end + COLUMN_GAP : 0;
}

/* Of text that is already escaped. */
int64_t display_width(const char *text);

/* Text that is safe to print, and lasts until the next of these four calls. */
const char *escaped(screen *on, const char *text);
const char *heading(screen *on, const table_side *side, int64_t index, int64_t axes);
const char *cell_name(screen *on, const results_table *results, int64_t cell);
const char *note_mark(screen *on, const table_cell *cell);

void put_at(screen *on, int64_t place, const char *text);
void put_ending_at(screen *on, int64_t place, const char *text);
void end_line(screen *on);

#endif
