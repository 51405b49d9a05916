#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

feint_status text_read(const char *path, text_file *file)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!stream)
        return fail_errno(FEINT_BAD_INPUT, "open", path);
    LIST(char) bytes = {0};
    for (int byte; (byte = getc_unlocked(stream)) != EOF;)
        LIST_PUSH(bytes, (char)byte);
    (void)fclose(stream);
    file->hash = digest_bytes(bytes.items, (size_t)bytes.count);
    if (bytes.count > 0 && bytes.items[bytes.count - 1] != '\n')
        LIST_PUSH(bytes, '\n');
    file->length = bytes.count;
    LIST_PUSH(bytes, '\0');
    file->text = bytes.items;
    return FEINT_OK;
}
