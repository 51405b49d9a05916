#include "markup.h"

#include <inttypes.h>

escape_map markup = {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};

void put_between(buffer *out, const char *before, const char *text, const char *after)
{
    buffer_put(out, before);
    buffer_escape(out, text, markup);
    buffer_put(out, after);
}

void put_count(buffer *out, int64_t count, const char *noun)
{
    buffer_format(out, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}
