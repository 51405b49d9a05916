/* The `table` source. The input's first byte chooses its options. */
#include <stdlib.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const flags[] = {"", "true", "false", ""};
    const unsigned choice = take_byte(&bytes, &length);
    char *path = fuzz_file("table", bytes, length);
    fuzz_source("table",
                (const char *const[]){"train", path,                      /* split three ways, */
                                      "test", choice & 1 ? path : "",     /* or two */
                                      "text", choice & 2 ? "text" : "",   /* a column by name */
                                      "label", choice & 4 ? "2" : "",     /* and by number */
                                      "tokenise", choice & 8 ? "no" : "", /* at spaces alone */
                                      "header", flags[choice >> 4 & 3], NULL});
    free(path);
    return 0;
}
