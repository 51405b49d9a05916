#include "support/text_set.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"

int64_t text_set_find(const text_set *in, const char *text)
{
    for (int64_t i = 0; i < in->count; i++)
        if (strcmp(in->items[i], text) == 0)
            return i;
    return -1;
}

int64_t text_set_add(text_set *to, const char *text)
{
    const int64_t found = text_set_find(to, text);
    if (found >= 0)
        return found;
    char *copy = grow(to->items, to->capacity, to->count + 1) ? strdup(text) : NULL;
    if (!copy) {
        to->failed = true;
        return -1;
    }
    to->items[to->count] = copy;
    return to->count++;
}

void text_set_add_all(text_set *to, const char *const *list)
{
    for (; list && *list; list++)
        text_set_add(to, *list);
}

void text_set_free(text_set *freed)
{
    for (int64_t i = 0; i < freed->count; i++)
        free(freed->items[i]);
    free(freed->items);
    *freed = (text_set){0};
}
