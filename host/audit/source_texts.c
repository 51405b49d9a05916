#include "audit/source_texts.h"

#include <feint/random.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/load.h"

config config_up_to(const config *run, int64_t transforms, pool *memory)
{
    config part = {.sections.items = pool_zeroed(memory, run->sections.count, sizeof(section))};
    for (const section *each = NULL; (each = config_next(run, "source", each));)
        part.sections.items[part.sections.count++] = *each;
    for (const section *each = NULL;
         transforms-- > 0 && (each = config_next(run, "transform", each));)
        part.sections.items[part.sections.count++] = *each;
    return part;
}

feint_status source_texts_load(const session *open, uint64_t key, source_texts *loaded)
{
    if (config_next(open->run, "transform", NULL)) {
        pool memory = {0};
        const config alone = config_up_to(open->run, 0, &memory);
        stage_context silent = {.threads = open->context.threads, .quiet = true};
        const feint_status status = data_load(&alone, &silent, &loaded->own, NULL);
        pool_free(&memory);
        FEINT_TRY(status);
    }
    loaded->data = loaded->own ? loaded->own : open->data;
    loaded->count = loaded->data->splits[FEINT_TEST].count;
    loaded->order = allocate(loaded->count, sizeof *loaded->order);
    for (int64_t i = 0; i < loaded->count; i++) {
        const int64_t other = feint_random_below(key, (uint64_t)i, i + 1);
        loaded->order[i] = loaded->order[other];
        loaded->order[other] = i;
    }
    return FEINT_OK;
}

void source_texts_free(source_texts *freed)
{
    dataset_free(freed->own);
    free(freed->order);
}

const char *example_id(const dataset *data, int64_t place, pool *memory)
{
    const int32_t id = data->splits[FEINT_TEST].items[place].id;
    return id < 0 ? pool_format(memory, "%" PRId64, place) : data->strings.list.items[id];
}
