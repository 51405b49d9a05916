#include "fetch/pin.h"

#include <strings.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/error.h"

feint_status pin_matches(const pin *wanted, const char *path, bool *matches)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return fail_errno(FEINT_BAD_INPUT, "read", path);
    *matches = wanted->bytes <= 0 || wanted->bytes == about.st_size;
    const char *hash = wanted->sha256 ? wanted->sha256 : wanted->git_blob;
    if (!*matches || !hash)
        return FEINT_OK;
    digest found;
    FEINT_TRY(wanted->sha256 ? digest_file(path, &found)
                             : digest_git_blob(path, about.st_size, &found));
    *matches = strcasecmp(found.hex, hash) == 0;
    return FEINT_OK;
}
