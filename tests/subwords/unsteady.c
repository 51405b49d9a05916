/* A tokenizer that breaks its contract: one of its pieces differs in every process. */
#include <feint/subwords.h>
#include <unistd.h>

typedef struct unsteady {
    const feint_host *host;
    char process[24];
    const char *pieces[2];
} unsteady;

static feint_status learn(void *self, const feint_word_counts *words, feint_subword_table *table)
{
    (void)words;
    unsteady *own = self;
    (void)snprintf(own->process, sizeof own->process, "%d", (int)getpid());
    own->pieces[0] = "word";
    own->pieces[1] = own->process;
    table->pieces = own->pieces;
    table->piece_count = 2;
    return FEINT_OK;
}

static feint_status load(void *self, const feint_subword_table *table)
{
    (void)self, (void)table;
    return FEINT_OK;
}

static feint_status split(void *self, const char *word, const int64_t **pieces, int64_t *count)
{
    (void)self, (void)word;
    static const int64_t first = 0;
    *pieces = &first;
    *count = 1;
    return FEINT_OK;
}

static feint_status join(void *self, const int64_t *pieces, int64_t count, const char **text)
{
    (void)self, (void)pieces, (void)count;
    *text = "word";
    return FEINT_OK;
}

static const feint_subwords subwords = {
    .size = sizeof subwords, .learn = learn, .load = load, .split = split, .join = join};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .instance_size = sizeof(unsteady),
    .kind = "tokenizer",
    .name = "unsteady",
    .summary = "Learns other pieces every time.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SUBWORDS, &subwords)),
};

FEINT_LIBRARY(&plugin);
