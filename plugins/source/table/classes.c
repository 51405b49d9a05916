#include "classes.h"

#include <stdlib.h>
#include <string.h>

#include "support/buffer.h"
#include "support/grow.h"
#include "support/letters.h"
#include "support/words.h"

enum { MOST_NAMED = 10 };

struct label_class {
    const char *name;
    int64_t count; /* of the spelling that gave the name; INT64_MAX once the name is final */
};

bool classes_count(classes *known, const char *label)
{
    const int64_t before = known->in_file.count, number = text_set_add(&known->in_file, label);
    if (number < 0 || !grow(known->counts, known->count_capacity, number + 1))
        return false;
    known->counts[number] = number < before ? known->counts[number] + 1 : 1;
    return true;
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

/* Puts a label into its class, which takes its name if it is the most frequent so far. */
static bool assign_class(classes *known, const char *label, int64_t count, buffer *key)
{
    const bool key_is_name = make_key(key, label);
    const int64_t before = known->keys.count;
    const int64_t which = text_set_add(&known->keys, buffer_text(key));
    const int64_t number = text_set_add(&known->labels, label);
    if (key->failed || which < 0 || number < 0 || !grow(known->items, known->capacity, which + 1) ||
        !grow(known->class_numbers, known->number_capacity, number + 1))
        return false;
    known->class_numbers[number] = which;
    if (which == before || count > known->items[which].count)
        known->items[which] = (struct label_class){
            key_is_name ? known->keys.items[which] : known->labels.items[number], count};
    return true;
}

static void warn_of_merges(const classes *known, const feint_host *host, const char *path,
                           buffer *text)
{
    int64_t merged = 0;
    buffer_clear(text);
    for (int64_t i = 0; i < known->in_file.count; i++) {
        const char *label = known->in_file.items[i], *name = class_of(known, label);
        if (strcmp(name, label) != 0 && merged++ < MOST_NAMED)
            buffer_format(text, "%s'%.40s' as '%.40s'", merged > 1 ? ", " : "", label, name);
    }
    if (merged > 0)
        feint_warn(host, "%s: read the label %s%s", path, buffer_text(text),
                   merged > MOST_NAMED ? ", and more" : "");
}

bool classes_end_file(classes *known, const feint_host *host, const char *path)
{
    buffer text = {0};
    bool done = true;
    for (int64_t i = 0; done && i < known->in_file.count; i++)
        done = assign_class(known, known->in_file.items[i], known->counts[i], &text);
    if (done) {
        for (int64_t which = 0; which < known->keys.count; which++)
            known->items[which].count = INT64_MAX;
        warn_of_merges(known, host, path, &text);
        done = !text.failed;
    }
    text_set_free(&known->in_file);
    buffer_free(&text);
    return done;
}

const char *class_of(const classes *known, const char *label)
{
    const int64_t number = text_set_find(&known->labels, label);
    return number < 0 ? NULL : known->items[known->class_numbers[number]].name;
}

void classes_free(classes *known)
{
    text_set_free(&known->in_file);
    text_set_free(&known->labels);
    text_set_free(&known->keys);
    free(known->counts);
    free(known->class_numbers);
    free(known->items);
    *known = (classes){0};
}
