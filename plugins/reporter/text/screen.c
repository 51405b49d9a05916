#include "screen.h"

#include <inttypes.h>
#include <utf8proc.h>

int64_t display_width(const char *text)
{
    int64_t width = 0, length;
    int32_t code_point;
    while (*text && (length = utf8proc_iterate((const uint8_t *)text, -1, &code_point)) > 0) {
        width += utf8proc_charwidth(code_point);
        text += length;
    }
    return width;
}

const char *escaped(screen *on, const char *text)
{
    buffer_clear(&on->scratch);
    buffer_escape(&on->scratch, text, NULL);
    return buffer_text(&on->scratch);
}

const char *heading(screen *on, const table_side *side, int64_t index, int64_t axes)
{
    buffer_clear(&on->scratch);
    table_heading(side, index, axes, &on->scratch, NULL);
    return buffer_text(&on->scratch);
}

const char *cell_name(screen *on, const results_table *results, int64_t cell)
{
    buffer_clear(&on->scratch);
    put_cell_name(results, cell, &on->scratch, NULL);
    return buffer_text(&on->scratch);
}

const char *note_mark(screen *on, const table_cell *cell)
{
    buffer_clear(&on->scratch);
    if (cell->note > 0)
        buffer_format(&on->scratch, " [%" PRId64 "]", cell->note);
    return buffer_text(&on->scratch);
}

void put_at(screen *on, int64_t place, const char *text)
{
    if (!text[0])
        return;
    buffer_repeat(on->out, " ", place - display_width(buffer_text(on->out) + on->line_start));
    buffer_put(on->out, text);
}

void put_ending_at(screen *on, int64_t place, const char *text)
{
    put_at(on, place - display_width(text), text);
}

void end_line(screen *on)
{
    buffer_put(on->out, "\n");
    on->line_start = on->out->length;
}
