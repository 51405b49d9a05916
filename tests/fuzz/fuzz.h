/* What the libFuzzer targets share. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "pipeline/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* A broken promise counts as a crash. */
#define require(condition) ((condition) ? (void)0 : report_broken(#condition, __FILE__, __LINE__))
_Noreturn void report_broken(const char *condition, const char *file, int line);

/* Whether a parser took its input. The only other outcome allowed is a refusal with a reason. */
bool accepted(feint_status status);

/* A path in a scratch folder whose parent holds nothing else either; for free(). */
char *fuzz_path(const char *name);

/* Writes a file there, and returns its path, for free(). */
char *fuzz_file(const char *name, const void *bytes, size_t length);

/* Takes the input's first byte, for a target to choose its options by; 0 if there is none. */
unsigned take_byte(const uint8_t **bytes, size_t *length);

/* Loads a source with "key", "value" pairs that end in NULL, and reads every example back. */
void fuzz_source(const char *name, const char *const *options);

#endif
