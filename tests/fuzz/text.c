/* Any bytes are refused, or become text with every property that `read_text` promises. */
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text.h"
#include "fuzz.h"

/* Too short for a run of marks that the reader would compose in parts. */
enum { EXACTLY_COMPOSED_BYTES = 250 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    text_file file;
    if (!accepted(text_decode(bytes, length, "input", 1, &file)))
        return 0;
    require(strlen(file.text) == (size_t)file.length);
    require(file.length == 0 || file.text[file.length - 1] == '\n');
    require(!strchr(file.text, '\r') && !strstr(file.text, "\xef\xbb\xbf"));
    char *composed = (char *)utf8proc_NFC((const uint8_t *)file.text);
    require(composed);
    require(file.length > EXACTLY_COMPOSED_BYTES || strcmp(composed, file.text) == 0);
    free(composed);
    free(file.text);
    return 0;
}
