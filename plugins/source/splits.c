#include "splits.h"

#include <feint/random.h>
#include <inttypes.h>

enum { BLOCK = 10, FEWEST_TO_CARVE = 3 };

const char *const split_names[FEINT_SPLITS] = {"train", "dev", "test"};

static bool is_carving(const dealer *deal)
{
    return deal->split == FEINT_TRAIN && (deal->carve[FEINT_DEV] || deal->carve[FEINT_TEST]);
}

feint_status dealer_start(dealer *deal, const feint_host *host, const char *path, int64_t count)
{
    deal->count = count;
    deal->dealt = 0;
    if (!is_carving(deal))
        return FEINT_OK;
    if (count < FEWEST_TO_CARVE)
        return feint_fail(host, FEINT_BAD_INPUT,
                          "%s: too few examples (%" PRId64 ") to set some aside; add more, or "
                          "give both 'dev' and 'test'",
                          path, count);
    const char *carved = !deal->carve[FEINT_TEST]  ? "dev"
                         : !deal->carve[FEINT_DEV] ? "test"
                                                   : "dev, and another for test";
    feint_say(host, FEINT_NOTE, "%s: a tenth is set aside for %s", path, carved);
    return FEINT_OK;
}

static int32_t carved_split(const dealer *deal, int64_t place)
{
    const int64_t size = deal->count < BLOCK ? deal->count : BLOCK;
    const uint64_t block = (uint64_t)(place / size);
    const int64_t test = feint_random_below(FEINT_TEST, block, size);
    const int64_t dev = (test + 1 + feint_random_below(FEINT_DEV, block, size - 1)) % size;
    if (place % size == test && deal->carve[FEINT_TEST])
        return FEINT_TEST;
    return place % size == dev && deal->carve[FEINT_DEV] ? FEINT_DEV : FEINT_TRAIN;
}

feint_status dealer_add(dealer *deal, const feint_example *example)
{
    const int64_t place = deal->dealt++;
    if (!is_carving(deal))
        return deal->data->add(deal->data, deal->split, example);
    char id[24];
    (void)snprintf(id, sizeof id, "%" PRId64, place);
    feint_example named = *example;
    named.id = example->id ? example->id : id;
    return deal->data->add(deal->data, carved_split(deal, place), &named);
}
