#include <feint/random.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tape/mapping.h"
#include "tape/node.h"

enum {
    ALIGNMENT = 16, /* elements */
    DRAW_CHUNK = 1 << 14,
};

static feint_tensor *declare(tape *t, const char *name, uint32_t shape, int64_t rows,
                             int64_t columns, int32_t distribution, double scale)
{
    parameters *all = &t->parameters;
    if (t->status != FEINT_OK)
        return NULL;
    if (all->fixed)
        return tape_fail(t, "the parameter %s is declared outside `build`", name);
    if (names_find(&all->names, name) >= 0)
        return tape_fail(t, "two parameters are called %s", name);
    if (rows < 1 || columns < 1 || (double)rows * (double)columns > INT32_MAX)
        return tape_fail(
            t, "the parameter %s cannot be [%" PRId64 ", %" PRId64 "]; the limit is 2^31 elements",
            name, rows, columns);
    if (distribution < FEINT_CONSTANT || distribution > FEINT_NORMAL)
        return tape_fail(t, "the parameter %s has an unknown distribution", name);

    const int64_t number = names_add(&all->names, name);
    parameter *weights = allocate(1, sizeof *weights);
    *weights = (parameter){
        .name = all->names.list.items[number],
        .shape = shape,
        .distribution = distribution,
        .scale = scale,
        .tensor = {.view = dense_view(FEINT_F32, NULL, rows, columns), .parameter = weights},
    };
    LIST_PUSH(all->list, weights);
    return &weights->tensor;
}

static feint_tensor *matrix(const feint_tape *table, const char *name, int64_t rows,
                            int64_t columns, int32_t distribution, double scale)
{
    return declare(tape_of(table), name, FEINT_MATRIX, rows, columns, distribution, scale);
}

static feint_tensor *vector(const feint_tape *table, const char *name, int64_t columns,
                            int32_t distribution, double scale)
{
    return declare(tape_of(table), name, FEINT_VECTOR, 1, columns, distribution, scale);
}

static feint_tensor *lookup_table(const feint_tape *table, const char *name, int64_t rows,
                                  int64_t columns, int32_t distribution, double scale)
{
    return declare(tape_of(table), name, FEINT_TABLE, rows, columns, distribution, scale);
}

void install_parameters(feint_tape *table)
{
    table->matrix = matrix;
    table->vector = vector;
    table->table = lookup_table;
}

static int64_t elements_of(const parameter *weights)
{
    return ROWS(&weights->tensor) * COLUMNS(&weights->tensor);
}

static feint_status allocate_block(const tape *t, float **block)
{
    void *memory;
    const int64_t elements = t->parameters.starts[FEINT_TABLE + 1];
    FEINT_TRY(device_allocate(t->device, elements * (int64_t)sizeof(float), &memory));
    *block = memory;
    return FEINT_OK;
}

feint_status parameters_fix(tape *t)
{
    parameters *all = &t->parameters;
    int64_t offset = 0;
    for (uint32_t shape = FEINT_MATRIX; shape <= FEINT_TABLE; shape++) {
        for (int64_t i = 0; i < all->list.count; i++) {
            if (all->list.items[i]->shape == shape) {
                all->list.items[i]->offset = offset;
                offset += (elements_of(all->list.items[i]) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
            }
        }
        all->starts[shape + 1] = offset;
    }
    FEINT_TRY(allocate_block(t, &all->values));
    for (int64_t i = 0; i < all->list.count; i++)
        all->list.items[i]->tensor.view.data = all->values + all->list.items[i]->offset;
    all->fixed = true;
    parameters_touch(t);
    return FEINT_OK;
}

feint_status parameters_add_gradients(tape *t, bool by_row)
{
    parameters *all = &t->parameters;
    FEINT_TRY(parameters_unmap(t));
    all->gradients_by_row = by_row;
    if (!all->gradients)
        FEINT_TRY(allocate_block(t, &all->gradients));
    /* A host commits memory only when it is written. Rows of tables may never be. */
    const feint_view used =
        dense_view(FEINT_F32, all->gradients, 1, all->starts[FEINT_TABLE + !by_row]);
    run_fill(t, &used, 0);
    for (int64_t i = 0; i < all->list.count; i++) {
        parameter *weights = all->list.items[i];
        feint_tensor *x = &weights->tensor;
        x->gradient = dense_view(FEINT_F32, all->gradients + weights->offset, ROWS(x), COLUMNS(x));
        if (by_row && weights->shape == FEINT_TABLE && !weights->place_of_row)
            weights->place_of_row = allocate(ROWS(x), sizeof *weights->place_of_row);
    }
    return t->status;
}

/* Two independent values, as Box and Muller's method gives them. */
static void draw_pair(const parameter *weights, uint64_t key, uint64_t counter, float *pair)
{
    const double a = feint_random_uniform(key, counter), b = feint_random_uniform(key, counter + 1);
    if (weights->distribution == FEINT_NORMAL) {
        const float radius = (float)weights->scale * sqrtf(-2 * logf((float)a));
        const float angle = (float)(2 * M_PI * b);
        pair[0] = radius * cosf(angle);
        pair[1] = radius * sinf(angle);
    } else if (weights->distribution == FEINT_UNIFORM) {
        pair[0] = (float)(weights->scale * (2 * a - 1));
        pair[1] = (float)(weights->scale * (2 * b - 1));
    } else {
        pair[0] = pair[1] = (float)weights->scale;
    }
}

feint_status parameter_initialise(tape *t, parameter *weights, uint64_t seed)
{
    const uint64_t key = feint_random_key(seed, hash_text(weights->name));
    float chunk[DRAW_CHUNK];
    for (int64_t first = 0; first < elements_of(weights); first += DRAW_CHUNK) {
        const int64_t count = MIN(DRAW_CHUNK, elements_of(weights) - first);
        for (int64_t i = 0; i < count; i += 2)
            draw_pair(weights, key, (uint64_t)(first + i), chunk + i);
        FEINT_TRY(device_upload(t->device, (float *)weights->tensor.view.data + first, chunk,
                                count * (int64_t)sizeof(float)));
    }
    parameters_touch(t);
    return FEINT_OK;
}

void parameters_touch(tape *t)
{
    /* One count for the process: another tape's parameters may have had the same addresses. */
    static uint64_t version;
    version++;
    for (int64_t i = 0; i < t->parameters.list.count; i++)
        if (t->parameters.list.items[i]->shape != FEINT_TABLE) /* rows catch up at any time */
            t->parameters.list.items[i]->tensor.view.version = version;
}

feint_tensor parameters_block(const tape *t, uint32_t shape, bool gradients)
{
    const parameters *all = &t->parameters;
    float *start = (gradients ? all->gradients : all->values) + all->starts[shape];
    return (feint_tensor){
        .view = dense_view(FEINT_F32, start, 1, all->starts[shape + 1] - all->starts[shape])};
}

void parameters_clear_gradients(tape *t)
{
    /* Vectors are many and small, so they are cleared at once; the rest, when first written. */
    const feint_tensor vectors = parameters_block(t, FEINT_VECTOR, true);
    run_fill(t, &vectors.view, 0);
    for (int64_t i = 0; i < t->parameters.list.count; i++) {
        parameter *weights = t->parameters.list.items[i];
        weights->tensor.has_gradient = weights->shape == FEINT_VECTOR;
        while (weights->rows.count > 0)
            weights->place_of_row[weights->rows.items[--weights->rows.count]] = 0;
    }
}

const feint_view *table_gradient(tape *t, parameter *table, feint_view *ids)
{
    const int64_t known = table->rows.count;
    int64_t *places = pool_take(&t->memory, (size_t)view_bytes(ids));
    for (int64_t i = 0; i < ids->rows; i++) {
        const int64_t row = ids->host[i];
        if (!table->place_of_row[row]) {
            LIST_PUSH(table->rows, row);
            table->place_of_row[row] = (int32_t)table->rows.count;
        }
        places[i] = table->place_of_row[row] - 1;
    }
    ids->host = ids->data = places;

    const feint_view *gradient = &table->tensor.gradient;
    const feint_view new_rows =
        view_block(*gradient, known, table->rows.count - known, 0, gradient->columns);
    run_fill(t, &new_rows, 0);
    return gradient;
}

parameter *parameter_named(const tape *t, const char *name)
{
    const int64_t number = names_find(&t->parameters.names, name);
    return number < 0 ? NULL : t->parameters.list.items[number];
}

int64_t parameters_count_elements(const tape *t)
{
    int64_t count = 0;
    for (int64_t i = 0; i < t->parameters.list.count; i++)
        count += elements_of(t->parameters.list.items[i]);
    return count;
}

void parameters_free(tape *t)
{
    parameters *all = &t->parameters;
    for (int64_t i = 0; i < all->list.count; i++) {
        free(all->list.items[i]->rows.items);
        free(all->list.items[i]->place_of_row);
        free(all->list.items[i]);
    }
    free(all->list.items);
    names_free(&all->names);
    release_mapped_files(t);
    free(all->files.items);
    device_release(t->device, all->values);
    device_release(t->device, all->gradients);
}
