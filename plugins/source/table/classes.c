#include "classes.h"

#include <stdlib.h>
#include <string.h>

#include "support/buffer.h"
#include "support/letters.h"
#include "support/words.h"

enum { MOST_NAMED = 10 };

bool classes_count(classes *known, const char *label)
{
    if (!known->counts)
        *known = (classes){json_object(), json_object(), json_object()};
    json_t *count = json_object_get(known->counts, label);
    if (count)
        return json_integer_set(count, json_integer_value(count) + 1) == 0;
    return json_object_set_new(known->counts, label, json_integer(1)) == 0;
}

/* Writes "+01.50" as "1.5", and "1,0" as "1". Writes nothing unless the label is a number. */
static void add_plain_number(buffer *to, const char *label)
{
    static const char digits[] = "0123456789";
    const char *whole = label + (*label == '+' || *label == '-');
    const char *point = whole + strspn(whole, digits);
    const char *fraction = point + (*point == '.' || *point == ',');
    const char *end = fraction + strspn(fraction, digits);
    const bool may_be_thousands = *point == ',' && end - fraction == 3;
    if (*end || point == whole || may_be_thousands)
        return;
    while (*whole == '0' && whole + 1 < point)
        whole++;
    while (end > fraction && end[-1] == '0')
        end--;
    buffer_put(to, *label == '-' ? "-" : "");
    buffer_add(to, whole, point - whole);
    buffer_put(to, end > fraction ? "." : "");
    buffer_add(to, fraction, end - fraction);
}

/* What all spellings of a class have in common. Returns whether that is its name too, as it is for
 * numbers and truth values, which every program writes its own way. */
static bool make_key(buffer *key, const char *label)
{
    buffer_clear(key);
    add_plain_number(key, label);
    if (key->length > 0)
        return true;
    char *folded = fold_case(label);
    const size_t length = folded ? strlen(folded) : 0;
    if (length > 1 && folded[length - 1] == '.')
        folded[length - 1] = '\0';
    words parts = {0};
    key->failed |= !folded || !words_split(&parts, folded);
    for (int64_t i = 0; i < parts.count; i++)
        buffer_format(key, "%s%s", i ? " " : "", parts.items[i]);
    words_free(&parts);
    free(folded);
    return strcmp(buffer_text(key), "true") == 0 || strcmp(buffer_text(key), "false") == 0;
}

/* A class is [name, its count in the file that named it]; the count is dropped when that ends. */
static bool nominate(classes *known, const char *label, json_t *count, buffer *key)
{
    const char *name = make_key(key, label) ? buffer_text(key) : label;
    json_t *class = json_object_get(known->by_key, buffer_text(key));
    if (!class) {
        class = json_pack("[sO]", name, count);
        if (json_object_set_new(known->by_key, buffer_text(key), class) != 0)
            return false;
    }
    const json_t *to_beat = json_array_get(class, 1);
    if (to_beat && json_integer_value(count) > json_integer_value(to_beat) &&
        (json_string_set(json_array_get(class, 0), name) != 0 ||
         json_array_set(class, 1, count) != 0))
        return false;
    return !key->failed && json_object_set(known->renamed, label, class) == 0;
}

bool classes_settle(classes *known, const feint_host *host, const char *path)
{
    const char *label;
    json_t *count;
    buffer text = {0};
    json_object_foreach (known->counts, label, count)
        text.failed |= !nominate(known, label, count, &text);

    buffer_clear(&text);
    int64_t merged = 0;
    json_object_foreach (known->counts, label, count) {
        json_array_remove(json_object_get(known->renamed, label), 1);
        if (!text.failed && strcmp(class_of(known, label), label) != 0 && merged++ < MOST_NAMED)
            buffer_format(&text, "%s'%.40s' as '%.40s'", merged > 1 ? ", " : "", label,
                          class_of(known, label));
    }
    if (merged > 0)
        feint_warn(host, "%s: read the label %s%s", path, buffer_text(&text),
                   merged > MOST_NAMED ? ", and more" : "");
    json_object_clear(known->counts);
    const bool settled = !text.failed;
    buffer_free(&text);
    return settled;
}

const char *class_of(const classes *known, const char *label)
{
    return json_string_value(json_array_get(json_object_get(known->renamed, label), 0));
}

void classes_free(classes *known)
{
    json_decref(known->counts);
    json_decref(known->by_key);
    json_decref(known->renamed);
    *known = (classes){0};
}
