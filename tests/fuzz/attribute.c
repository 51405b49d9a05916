/* An attribute's list, and substitution with it. A form feed parts the list from a text. */
#include <stdlib.h>
#include <string.h>

#include "attribute/list_file.h"
#include "attribute/substitute.h"
#include "base/text.h"
#include "fuzz.h"

static void substitute_each_group(attribute *list, const char *written)
{
    match_list found = {0};
    const char *text = insert_into(list, written, &list->memory);
    attribute_find(list, text, &found);
    for (int64_t i = 0; i < found.count; i++)
        require(found.items[i].first >= (i ? found.items[i - 1].end : 0) &&
                found.items[i].first < found.items[i].end &&
                found.items[i].end <= (int64_t)strlen(text));
    for (int64_t group = 0; group < MIN(list->groups.list.count, 4); group++) {
        json_t *valid =
            json_string(substitute(list, text, found.items, found.count, group, &list->memory));
        require(valid);
        json_decref(valid);
    }
    free(found.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const uint8_t *feed = memchr(bytes, '\f', length);
    const size_t list_length = feed ? (size_t)(feed - bytes) : length;
    char *path = fuzz_file("list", bytes, list_length);
    attribute list = {.insert = "A {word}' {text}"};
    text_file text;
    if (accepted(list_file_read(path, NULL, &list)) &&
        accepted(text_decode(bytes + list_length, length - list_length, "text", 1, &text))) {
        substitute_each_group(&list, text.text);
        free(text.text);
    }
    attribute_free(&list);
    free(path);
    return 0;
}
