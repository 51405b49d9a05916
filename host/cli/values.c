#include "cli/values.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"

/* Keys and signatures may hold the names of the user's groups and classes. */
static const char *harmless(buffer *room, const char *text)
{
    buffer_clear(room);
    buffer_escape(room, text, NULL);
    return buffer_text(room);
}

void print_values(json_t *values, const json_t *signatures, const char *indent)
{
    const char *key;
    json_t *value;
    int width = 0;
    buffer shown = {0};
    json_object_foreach (values, key, value)
        width = MAX(width, (int)strlen(key));
    json_object_foreach (values, key, value) {
        const double number = json_number_or_nan(value);
        const char *signature = json_text_at(signatures, key);
        printf("%s%-*s ", indent, width, harmless(&shown, key));
        if (isnan(number))
            printf("%9s", "n/a");
        else
            printf(number != 0 && fabs(number) < 0.01 ? "%9.3g" : "%9.4f", number);
        printf("%s%s\n", signature ? "  " : "", harmless(&shown, signature ? signature : ""));
    }
    buffer_free(&shown);
}
