#include "support/grow.h"

#include <stdlib.h>
#include <string.h>

bool grow_array(void *array_pointer, int64_t *capacity, int64_t count, size_t item_size)
{
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    if (array && count <= *capacity)
        return true;
    const int64_t wanted = count + count / 2 + 8;
    array = reallocarray(array, (size_t)wanted, item_size);
    if (!array)
        return false;
    memcpy(array_pointer, &array, sizeof array);
    *capacity = wanted;
    return true;
}
