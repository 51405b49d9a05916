/* Tensors in the safetensors format, streamed between a file and the device. */
#ifndef STORE_SAFETENSORS_H
#define STORE_SAFETENSORS_H

#include "tape/mapping.h"

/* In a run's folder, as in a pretrained model's. */
#define WEIGHTS_FILE "model.safetensors"

typedef struct safetensors {
    char *path;
    int file;
    bool is_open;
    int64_t data_start;
    json_t *header; /* every entry is well formed, and they tile the data */

    /* An index has no file or header of its own, and stands for all the tensors of these. */
    LIST(struct safetensors) shards;
} safetensors;

/* On failure there is nothing to close. */
feint_status safetensors_open(const char *path, safetensors *opened);

/* The same for a model's folder, which has WEIGHTS_FILE or else an index of shards. */
feint_status safetensors_open_folder(const char *folder, safetensors *opened);
void safetensors_close(safetensors *open);

/* A tensor's first dimension, or -1 if the file lacks it. */
int64_t safetensors_rows(const safetensors *from, const char *name);

/* A text of the file's metadata, or NULL. */
const char *safetensors_note(const safetensors *from, const char *key);

typedef struct named_view {
    const char *name;
    const feint_view *view; /* dense */
    bool is_vector;         /* stored with one dimension */
} named_view;

/* Its shape as the header gives it. */
json_t *shape_json(named_view tensor);

/* Refuses a tensor that is missing, or has another shape or a type that does not convert. */
feint_status safetensors_check(const safetensors *from, named_view wanted);

/* Checks, and copies it into the view. Floats may be stored as F32, F64, F16 or BF16. */
feint_status safetensors_read(const safetensors *from, named_view into, const device *on);

/* Where a checked tensor is stored. False unless it is stored as F32. */
bool safetensors_locate(const safetensors *from, const char *name, file_place *place);

/* Writes a file, whole or not at all. `notes` is an object of strings, or NULL. */
feint_status safetensors_write(const char *path, const named_view *tensors, int64_t count,
                               const json_t *notes, const device *on);

#endif
