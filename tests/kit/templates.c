#include "kit/templates.h"

#include <string.h>

const char *built_template(const char *kind)
{
    return format(BUILD_DIR "/tests/kit/my-%s.so", kind);
}

const char *compile_library(const char *name, const char *code, const char *flag)
{
    const char *source = scratch_file(format("%s.c", name), code), *library = scratch_path(name);
    const char *headers = SOURCE_DIR "/include";
    assert_exit(run_program(COMPILER,
                            ARGUMENTS("-shared", "-fPIC", "-w", "-I", headers, "-o", library,
                                      source, "-lm", flag),
                            NULL),
                0);
    return library;
}

const char *template_with_fault(const char *kind, const char *right, const char *wrong)
{
    const char *code = file_text(format(TEMPLATES "/%s.c", kind)), *at = strstr(code, right);
    if (!at)
        fail_msg("the %s template no longer says '%s'", kind, right);
    return format("#include <stdlib.h>\n#include <unistd.h>\n%.*s%s%s", (int)(at - code), code,
                  wrong, at + strlen(right));
}
