/* A safetensors file is refused, or each of its tensors is refused or read within its own bounds.
 */
#include <stdlib.h>

#include "fuzz.h"
#include "store/safetensors.h"
#include "support/harness.h"

static const device *cpu(void)
{
    static device backend;
    if (!backend.stage)
        require(device_start(open_stage("backend", "cpu", NULL), 0, &backend) == FEINT_OK);
    return &backend;
}

/* Asks for the shape that the header claims, as far as a view can have it. */
static void read_tensor(const safetensors *from, const char *name, const json_t *shape,
                        uint32_t type)
{
    enum { LONGEST_SIDE = 512 };
    const bool is_vector = json_array_size(shape) == 1;
    const int64_t rows = is_vector ? 1 : safetensors_rows(from, name);
    const int64_t columns = json_integer_value(json_array_get(shape, is_vector ? 0 : 1));
    if (rows < 0 || rows > LONGEST_SIDE || columns < 0 || columns > LONGEST_SIDE)
        return;
    const feint_view view = {
        .size = sizeof view,
        .type = type,
        .data = allocate(rows * columns, type == FEINT_I64 ? sizeof(int64_t) : sizeof(float)),
        .rows = rows,
        .columns = columns,
        .stride = columns,
    };
    accepted(safetensors_read(from, (named_view){name, &view, is_vector}, cpu()));
    free(view.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *path = fuzz_file("model.safetensors", bytes, length);
    safetensors file;
    if (accepted(safetensors_open(path, &file))) {
        const char *name;
        json_t *entry;
        json_object_foreach (file.header, name, entry) {
            read_tensor(&file, name, json_object_get(entry, "shape"), FEINT_F32);
            read_tensor(&file, name, json_object_get(entry, "shape"), FEINT_I64);
        }
        safetensors_note(&file, "format");
        safetensors_close(&file);
    }
    free(path);
    return 0;
}
