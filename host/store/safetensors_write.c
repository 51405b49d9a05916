#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "store/safetensors.h"
#include "tape/tensor.h"

enum { CHUNK_BYTES = 1 << 20 };

json_t *shape_json(named_view tensor)
{
    const json_int_t rows = tensor.view->rows, columns = tensor.view->columns;
    return tensor.is_vector ? json_pack("[I]", columns) : json_pack("[II]", rows, columns);
}

static void write_header(temp_file *file, const named_view *tensors, int64_t count,
                         const json_t *notes)
{
    json_t *header = json_object();
    if (notes)
        json_object_set_new(header, "__metadata__", json_deep_copy(notes));
    json_int_t offset = 0;
    for (const named_view *each = tensors; each < tensors + count; each++) {
        const json_int_t end = offset + view_bytes(each->view);
        json_object_set_new(header, each->name,
                            json_pack("{sssos[II]}", "dtype",
                                      each->view->type == FEINT_F32 ? "F32" : "I64", "shape",
                                      shape_json(*each), "data_offsets", offset, end));
        offset = end;
    }
    char *text = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    if (!text) {
        file->status = fail(FEINT_FAILED, "cannot encode the header of %s", file->path);
        return;
    }
    const uint64_t length = strlen(text), padded = (length + 7) / 8 * 8;
    temp_file_write(file, &padded, sizeof padded);
    temp_file_write(file, text, length);
    temp_file_write(file, "       ", padded - length);
    free(text);
}

feint_status safetensors_write(const char *path, const named_view *tensors, int64_t count,
                               const json_t *notes, const device *on)
{
    temp_file file = temp_file_begin(path);
    write_header(&file, tensors, count, notes);
    char *chunk = allocate(CHUNK_BYTES, 1);
    for (const named_view *each = tensors; each < tensors + count; each++) {
        const int64_t bytes = view_bytes(each->view);
        for (int64_t done = 0; done < bytes && file.status == FEINT_OK; done += CHUNK_BYTES) {
            const int64_t length = MIN(CHUNK_BYTES, bytes - done);
            file.status = device_download(on, chunk, (const char *)each->view->data + done, length);
            temp_file_write(&file, chunk, (size_t)length);
        }
    }
    free(chunk);
    return temp_file_commit(&file);
}
