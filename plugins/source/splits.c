#include "splits.h"

#include <feint/random.h>
#include <inttypes.h>

enum { BLOCK = 10, FEWEST_TO_SPLIT = 3 };

const char *const split_names[FEINT_SPLITS] = {"train", "dev", "test"};

static bool holds_out(const split_assigner *assigner)
{
    return assigner->split == FEINT_TRAIN &&
           (assigner->hold_out[FEINT_DEV] || assigner->hold_out[FEINT_TEST]);
}

feint_status assigner_start(split_assigner *assigner, const feint_host *host, const char *path,
                            int64_t count)
{
    assigner->count = count;
    assigner->added = 0;
    if (!holds_out(assigner))
        return FEINT_OK;
    if (count < FEWEST_TO_SPLIT)
        return feint_fail(host, FEINT_BAD_INPUT,
                          "%s: too few examples (%" PRId64 ") to set some aside; add more, or "
                          "give both 'dev' and 'test'",
                          path, count);
    const char *held_out = !assigner->hold_out[FEINT_TEST]  ? "dev"
                           : !assigner->hold_out[FEINT_DEV] ? "test"
                                                            : "dev, and another for test";
    feint_say(host, FEINT_NOTE, "%s: a tenth is set aside for %s", path, held_out);
    return FEINT_OK;
}

static int32_t split_of(const split_assigner *assigner, int64_t place)
{
    const int64_t size = assigner->count < BLOCK ? assigner->count : BLOCK;
    const uint64_t block = (uint64_t)(place / size);
    const int64_t test = feint_random_below(FEINT_TEST, block, size);
    const int64_t dev = (test + 1 + feint_random_below(FEINT_DEV, block, size - 1)) % size;
    if (place % size == test && assigner->hold_out[FEINT_TEST])
        return FEINT_TEST;
    return place % size == dev && assigner->hold_out[FEINT_DEV] ? FEINT_DEV : FEINT_TRAIN;
}

feint_status assigner_add(split_assigner *assigner, const feint_example *example)
{
    const int64_t place = assigner->added++;
    assigner->last_split = holds_out(assigner) ? split_of(assigner, place) : assigner->split;
    if (!holds_out(assigner))
        return assigner->data->add(assigner->data, assigner->split, example);
    char id[24];
    (void)snprintf(id, sizeof id, "%" PRId64, place);
    feint_example named = *example;
    named.id = example->id ? example->id : id;
    return assigner->data->add(assigner->data, assigner->last_split, &named);
}
