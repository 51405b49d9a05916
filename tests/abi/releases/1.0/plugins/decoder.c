/* Takes the likeliest word at each step, but never the same word twice in a row.
 * <feint/decoder.h> has the contract. */
#include <feint/decoder.h>
#include <stdlib.h>

/* An instance. The host fills in the first field, and one for each option. */
struct no_repeats {
    const feint_host *host;
    int64_t max_length;
};

/* The unfinished outputs, with an entry for each of the stepper's rows. */
struct search {
    int64_t rows;
    int64_t *sentences, *parents, *latest;
    int64_t *likeliest; /* [rows, 2] */
    int64_t *outputs;   /* [sentences, max_length] */
};

/* Gives each output its word number `length`, and drops the rows that end. */
static feint_status extend(struct search *search, const feint_stepper *stepper, int64_t length,
                           int64_t max_length)
{
    FEINT_TRY(stepper->advance(stepper, search->parents, search->latest, search->rows));
    FEINT_TRY(stepper->likeliest(stepper, 2, search->likeliest, NULL));
    int64_t going = 0;
    for (int64_t row = 0; row < search->rows; row++) {
        const int64_t sentence = search->sentences[row], *best = search->likeliest + 2 * row;
        const int64_t word = best[0] != search->latest[row] ? best[0] : best[1];
        int64_t *output = search->outputs + sentence * max_length;
        output[length] = word;
        if (word == stepper->end || length + 1 == max_length) {
            FEINT_TRY(stepper->emit(stepper, sentence, output, length + (word != stepper->end)));
        } else {
            search->sentences[going] = sentence;
            search->parents[going] = row;
            search->latest[going++] = word;
        }
    }
    search->rows = going;
    return FEINT_OK;
}

static feint_status decode(void *self, const feint_stepper *stepper)
{
    const struct no_repeats *decoder = self;
    const int64_t rows = stepper->sentences;
    int64_t *memory = calloc((size_t)(rows * (5 + decoder->max_length)), sizeof *memory);
    if (!memory)
        return feint_fail(decoder->host, FEINT_FAILED, "out of memory");
    struct search search = {.rows = rows,
                            .sentences = memory,
                            .parents = memory + rows,
                            .latest = memory + 2 * rows,
                            .likeliest = memory + 3 * rows,
                            .outputs = memory + 5 * rows};
    for (int64_t row = 0; row < rows; row++) {
        search.sentences[row] = search.parents[row] = row;
        search.latest[row] = stepper->start;
    }

    feint_status status = FEINT_OK;
    for (int64_t length = 0; search.rows > 0 && status == FEINT_OK; length++)
        status = extend(&search, stepper, length, decoder->max_length);
    free(memory);
    return status;
}

static const feint_decoder decoder = {.size = sizeof decoder, .decode = decode};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct no_repeats),
    .kind = "decoder",
    .name = "my-decoder",
    .summary = "Takes the likeliest word that differs from the one before.",
    .options = FEINT_OPTIONS(FEINT_INTEGER(struct no_repeats, max_length, "50", 1, 4096,
                                           "The most words in an output.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_DECODER, &decoder)),
};

FEINT_LIBRARY(&plugin);
