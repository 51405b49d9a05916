/* Parameters that are read in place from their file, for as long as nothing changes them. */
#ifndef TAPE_MAPPING_H
#define TAPE_MAPPING_H

#include "tape/tape.h"

/* Where dense 32-bit floats lie in an open file. */
typedef struct file_place {
    const char *path;
    int file;
    int64_t offset;
} file_place;

/* False, and nothing is done, if the device cannot read them there. `file` is not kept. */
bool parameter_map(tape *t, parameter *weights, file_place place);

/* Fails if a mapped file has been written to, as results may then rest on other weights. */
feint_status parameters_check_mapped(const tape *t);

/* Copies the mapped parameters into their block. It must come before any change to them. */
feint_status parameters_unmap(tape *t);

/* For `parameters_free`. */
void release_mapped_files(tape *t);

#endif
