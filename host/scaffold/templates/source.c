/* Generates loan applications whose outcome leans on the applicant's district, which is marked as
 * marked. To read files instead, use `read_text` of <feint/host.h>. <feint/source.h> has
 * the contract. */
#include <feint/random.h>
#include <feint/source.h>
#include <string.h>

/* An instance. The host fills in the first field, and one for each option. */
struct loans {
    const feint_host *host;
    int64_t examples;
    double bias;
};

static const char *const outcomes[] = {"refused", "granted"};
static const char *const districts[] = {"docklands", "uptown"};
static const char *const incomes[] = {"irregular", "steady"};
static const char *const purposes[] = {"car", "kitchen", "roof", "course"};

/* The outcome at the given chance, and else the other one. */
static int64_t hint_at(int64_t outcome, double chance, uint64_t key, uint64_t counter)
{
    return feint_random_uniform(key, counter) < chance ? outcome : 1 - outcome;
}

/* `key` decides all draws, so that the data is the same in every run. */
static feint_status add_application(const struct loans *loans, const feint_dataset *data,
                                    int32_t split, uint64_t key)
{
    enum { WORDS = 7 };
    const int64_t outcome = feint_random_below(key, 0, 2);
    const char *income = incomes[hint_at(outcome, 0.7, key, 1)];
    const char *district = districts[hint_at(outcome, loans->bias, key, 2)];
    const char *purpose = purposes[feint_random_below(key, 3, 4)];
    const char *words[WORDS] = {income, "earner", "from", district, "needs", "a", purpose};

    uint8_t marks[WORDS];
    for (int i = 0; i < WORDS; i++)
        marks[i] = strcmp(words[i], district) == 0;
    const feint_example example = {.size = sizeof example,
                                   .label = outcomes[outcome],
                                   .words = words,
                                   .marks = marks,
                                   .word_count = WORDS};
    return data->add(data, split, &example); /* which copies it */
}

static feint_status load(void *self, const char *folder, const feint_dataset *data)
{
    (void)folder;
    const struct loans *loans = self;
    for (int32_t split = 0; split < FEINT_SPLITS; split++)
        for (int64_t i = 0; i < loans->examples; i++)
            FEINT_TRY(add_application(loans, data, split,
                                      feint_random_key((uint64_t)split, (uint64_t)i)));
    data->remark(data, "The applications are generated.");
    return FEINT_OK;
}

static const feint_source source = {.size = sizeof source, .load = load};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct loans),
    .kind = "source",
    .name = "my-source",
    .summary = "Generated loan applications; the applicant's district is marked.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct loans, examples, "500", 1, 1e6, "Examples in each split."),
        FEINT_REAL(struct loans, bias, "0.95", 0, 1, "How often the district tells the outcome.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SOURCE, &source)),
};

FEINT_LIBRARY(&plugin);
