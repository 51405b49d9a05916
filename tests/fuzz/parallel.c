/* The `parallel` source. The input's first byte chooses its options, and form feeds part the rest
 * into sources, targets and, if there is a third part, alignments. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const files[] = {"pairs.src", "pairs.trg", "pairs.align"};
    static const char *const flags[] = {"", "true", "false", ""};
    const unsigned choice = take_byte(&bytes, &length);
    const uint8_t *const end = bytes + length;
    for (int i = 0; i < COUNT_OF(files); i++) {
        const uint8_t *feed = bytes ? memchr(bytes, '\f', (size_t)(end - bytes)) : NULL;
        char *path = bytes ? fuzz_file(files[i], bytes, (size_t)((feed ? feed : end) - bytes))
                           : fuzz_path(files[i]);
        if (!bytes)
            (void)remove(path);
        free(path);
        bytes = feed ? feed + 1 : NULL;
    }
    char *stem = fuzz_path("pairs");
    fuzz_source("parallel", (const char *const[]){"train", stem, "test", choice & 1 ? stem : "",
                                                  "max_words", choice & 2 ? "2" : "", "tokenise",
                                                  flags[choice >> 2 & 3], NULL});
    free(stem);
    return 0;
}
