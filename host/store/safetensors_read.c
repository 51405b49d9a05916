#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/names.h"
#include "store/safetensors.h"
#include "tape/tensor.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors are little-endian");

#define INDEX_FILE WEIGHTS_FILE ".index.json"

enum {
    MOST_HEADER_BYTES = 16 << 20, /* enough for 100,000 tensors */
    CHUNK_ELEMENTS = 1 << 18,
};

typedef struct range {
    int64_t start, end;
} range;

/* 0 for a type that the format lacks. */
static int64_t type_size(const char *type)
{
    static const struct {
        const char *name;
        int64_t size;
    } types[] = {{"F64", 8}, {"I64", 8}, {"U64", 8},  {"F32", 4},     {"I32", 4},
                 {"U32", 4}, {"F16", 2}, {"BF16", 2}, {"I16", 2},     {"U16", 2},
                 {"I8", 1},  {"U8", 1},  {"BOOL", 1}, {"F8_E4M3", 1}, {"F8_E5M2", 1}};
    for (int i = 0; type && i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0)
            return types[i].size;
    return 0;
}

static range range_of(const json_t *entry)
{
    const json_t *offsets = json_object_get(entry, "data_offsets");
    if (json_array_size(offsets) != 2)
        return (range){-1, -1};
    return (range){json_integer_value(json_array_get(offsets, 0)),
                   json_integer_value(json_array_get(offsets, 1))};
}

static bool is_consistent(const json_t *entry)
{
    const json_t *shape = json_object_get(entry, "shape");
    const range place = range_of(entry);
    int64_t bytes = type_size(json_text_at(entry, "dtype"));
    if (!bytes || !json_is_array(shape) || place.start < 0 || place.end < place.start)
        return false;
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const json_t *size = json_array_get(shape, i);
        if (!json_is_integer(size) || json_integer_value(size) < 0 ||
            __builtin_mul_overflow(bytes, json_integer_value(size), &bytes))
            return false;
    }
    return bytes == place.end - place.start;
}

static int by_offset(const void *left, const void *right)
{
    const range *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end > b->end) - (a->end < b->end);
}

static feint_status check_entries(json_t *header, int64_t data_bytes)
{
    const char *name;
    json_t *entry;
    json_object_foreach (header, name, entry)
        if (strcmp(name, "__metadata__") != 0 && !is_consistent(entry))
            return fail(FEINT_BAD_INPUT, "the type, shape and offsets of %s do not agree", name);

    range *ranges = allocate((int64_t)json_object_size(header), sizeof *ranges);
    size_t count = 0;
    json_object_foreach (header, name, entry)
        if (strcmp(name, "__metadata__") != 0)
            ranges[count++] = range_of(entry);
    qsort(ranges, count, sizeof *ranges, by_offset);
    int64_t end = 0;
    bool tiled = true;
    for (size_t i = 0; i < count; end = ranges[i++].end)
        tiled = tiled && ranges[i].start == end;
    free(ranges);

    if (!tiled)
        return fail(FEINT_BAD_INPUT, "its tensors overlap or leave gaps");
    if (end != data_bytes)
        return fail(FEINT_BAD_INPUT,
                    "it is %s: it has %" PRId64 " bytes of data, and should have %" PRId64,
                    end > data_bytes ? "truncated" : "too long", data_bytes, end);
    return FEINT_OK;
}

static feint_status read_bytes(const safetensors *from, void *to, int64_t bytes, int64_t offset)
{
    for (int64_t done = 0; done < bytes;) {
        const ssize_t length =
            pread(from->file, (char *)to + done, (size_t)(bytes - done), offset + done);
        if (length < 0)
            return fail_errno(FEINT_BAD_INPUT, "read", from->path);
        if (length == 0)
            return fail(FEINT_BAD_INPUT, "it is truncated");
        done += length;
    }
    return FEINT_OK;
}

static feint_status read_header(safetensors *from)
{
    struct stat about;
    uint64_t length = 0;
    if (fstat(from->file, &about) != 0)
        return fail_errno(FEINT_BAD_INPUT, "read", from->path);
    FEINT_TRY(read_bytes(from, &length, sizeof length, 0));
    if (length > MOST_HEADER_BYTES)
        return fail(FEINT_BAD_INPUT, "it is no safetensors file, or its header is over 16 MiB");
    from->data_start = (int64_t)(sizeof length + length);

    char *text = allocate((int64_t)length, 1);
    json_error_t error;
    const feint_status status = read_bytes(from, text, (int64_t)length, sizeof length);
    if (status == FEINT_OK)
        from->header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    free(text);
    FEINT_TRY(status);
    if (!json_is_object(from->header))
        return fail(FEINT_BAD_INPUT, "its header is no JSON object: %s", error.text);
    return check_entries(from->header, about.st_size - from->data_start);
}

feint_status safetensors_open(const char *path, safetensors *opened)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    *opened = (safetensors){0};
    if (file < 0)
        return fail_errno(FEINT_BAD_INPUT, "open", path);
    *opened = (safetensors){.path = text_copy(path), .file = file, .is_open = true};
    if (read_header(opened) == FEINT_OK)
        return FEINT_OK;
    safetensors_close(opened);
    return fail(FEINT_BAD_INPUT, "%s: %s", path, error_message());
}

static feint_status open_shards(safetensors *index, const char *folder, json_t *files, names *seen)
{
    if (json_object_size(files) == 0)
        return fail(FEINT_BAD_INPUT, "%s: expected a weight_map from tensors to files",
                    index->path);
    const char *tensor;
    const json_t *entry;
    json_object_foreach (files, tensor, entry) {
        const char *file = json_string_value(entry);
        if (!file || strchr(file, '/'))
            return fail(FEINT_BAD_INPUT, "%s: the tensor %s must be in a file of the same folder",
                        index->path, tensor);
        const int64_t number = names_add(seen, file);
        if (number == index->shards.count) {
            safetensors shard;
            char *path = path_join(folder, file);
            const feint_status status = safetensors_open(path, &shard);
            free(path);
            FEINT_TRY(status);
            LIST_PUSH(index->shards, shard);
        }
    }
    json_object_foreach (files, tensor, entry)
        for (int64_t i = 0; i < index->shards.count; i++)
            if ((safetensors_rows(&index->shards.items[i], tensor) >= 0) !=
                (names_find(seen, json_string_value(entry)) == i))
                return fail(FEINT_BAD_INPUT, "%s and %s disagree on where the tensor %s is",
                            index->path, index->shards.items[i].path, tensor);
    return FEINT_OK;
}

feint_status safetensors_open_folder(const char *folder, safetensors *opened)
{
    const bool is_sharded = !has_file(folder, WEIGHTS_FILE) && has_file(folder, INDEX_FILE);
    char *path = path_join(folder, is_sharded ? INDEX_FILE : WEIGHTS_FILE);
    if (!is_sharded) {
        const feint_status status = safetensors_open(path, opened);
        free(path);
        return status;
    }
    *opened = (safetensors){.path = path};
    json_error_t error;
    json_t *index = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    names seen = {0};
    const feint_status status =
        index ? open_shards(opened, folder, json_object_get(index, "weight_map"), &seen)
              : fail(FEINT_BAD_INPUT, "%s:%d: %s", path, error.line, error.text);
    names_free(&seen);
    json_decref(index);
    if (status != FEINT_OK)
        safetensors_close(opened);
    return status;
}

void safetensors_close(safetensors *open)
{
    for (int64_t i = 0; i < open->shards.count; i++)
        safetensors_close(&open->shards.items[i]);
    free(open->shards.items);
    if (open->is_open)
        close(open->file);
    json_decref(open->header);
    free(open->path);
    *open = (safetensors){0};
}

/* The shard that has a tensor, or else the whole. */
static const safetensors *holder_of(const safetensors *from, const char *name)
{
    for (int64_t i = 0; i < from->shards.count; i++)
        if (json_object_get(from->shards.items[i].header, name))
            return &from->shards.items[i];
    return from;
}

static const json_t *shape_of(const safetensors *from, const char *name)
{
    if (strcmp(name, "__metadata__") == 0)
        return NULL;
    return json_object_get(json_object_get(holder_of(from, name)->header, name), "shape");
}

int64_t safetensors_rows(const safetensors *from, const char *name)
{
    const json_t *shape = shape_of(from, name);
    return shape ? json_integer_value(json_array_get(shape, 0)) : -1;
}

const char *safetensors_note(const safetensors *from, const char *key)
{
    return json_text_at(json_object_get(from->header, "__metadata__"), key);
}

feint_status safetensors_check(const safetensors *from, named_view wanted)
{
    from = holder_of(from, wanted.name);
    const json_t *shape = shape_of(from, wanted.name);
    if (!shape)
        return fail(FEINT_BAD_INPUT, "%s lacks the tensor %s", from->path, wanted.name);
    const char *type = json_text_at(json_object_get(from->header, wanted.name), "dtype");
    if (wanted.view->type == FEINT_I64 ? strcmp(type, "I64") != 0
                                       : !strchr(type, 'F') || type_size(type) == 1)
        return fail(FEINT_BAD_INPUT, "%s: the tensor %s has the type %s, which feint does not read",
                    from->path, wanted.name, type);

    json_t *needed = shape_json(wanted);
    feint_status status = FEINT_OK;
    if (!json_equal(needed, shape)) {
        char *is = json_dumps(shape, 0), *should_be = json_dumps(needed, 0);
        status = fail(FEINT_BAD_INPUT, "%s: the tensor %s has the shape %s, and the model needs %s",
                      from->path, wanted.name, is, should_be);
        free(should_be);
        free(is);
    }
    json_decref(needed);
    return status;
}

bool safetensors_locate(const safetensors *from, const char *name, file_place *place)
{
    from = holder_of(from, name);
    const json_t *entry = json_object_get(from->header, name);
    *place = (file_place){from->path, from->file, from->data_start + range_of(entry).start};
    return strcmp(json_text_at(entry, "dtype"), "F32") == 0;
}

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Moves the fields to their places in a float, and corrects the exponent's bias. */
static float from_half(uint32_t bits)
{
    const uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    const uint32_t widened = exponent == 31 ? 255 : exponent + 127 - 15;
    const float size =
        exponent ? from_bits(widened << 23 | fraction << 13) : (float)fraction * 0x1p-24F;
    return bits >> 15 ? -size : size;
}

static void convert(const char *type, const void *stored, float *to, int64_t count)
{
    const uint16_t *halves = stored;
    const double *doubles = stored;
    if (strcmp(type, "BF16") == 0)
        for (int64_t i = 0; i < count; i++)
            to[i] = from_bits((uint32_t)halves[i] << 16);
    else if (strcmp(type, "F16") == 0)
        for (int64_t i = 0; i < count; i++)
            to[i] = from_half(halves[i]);
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = (float)doubles[i];
}

feint_status safetensors_read(const safetensors *from, named_view into, const device *on)
{
    FEINT_TRY(safetensors_check(from, into));
    from = holder_of(from, into.name);
    const json_t *entry = json_object_get(from->header, into.name);
    const char *type = json_text_at(entry, "dtype");
    const int64_t stored_size = type_size(type), size = element_size(into.view->type);
    const int64_t elements = into.view->rows * into.view->columns;
    const int64_t start = from->data_start + range_of(entry).start;

    const int64_t chunk = MIN(elements, CHUNK_ELEMENTS);
    void *stored = allocate(chunk, (size_t)stored_size);
    float *converted = stored_size == size ? NULL : allocate(chunk, sizeof *converted);
    feint_status status = FEINT_OK;
    for (int64_t done = 0; done < elements && status == FEINT_OK; done += chunk) {
        const int64_t count = MIN(chunk, elements - done);
        status = read_bytes(from, stored, count * stored_size, start + done * stored_size);
        if (converted)
            convert(type, stored, converted, count);
        if (status == FEINT_OK)
            status = device_upload(on, (char *)into.view->data + done * size,
                                   converted ? converted : stored, count * size);
    }
    free(converted);
    free(stored);
    return status;
}
