#include <string.h>

#include "check/fixture.h"
#include "evaluate/decoding.h"

/* Decodes the samples, `at_once` in each batch, with a new instance. */
static feint_status decode_samples(check_context *test, int64_t at_once, const char *texts[SAMPLES])
{
    model_fixture on;
    decoding with = {0};
    FEINT_TRY(fixture_open_stand_in(test, true, &on));
    FEINT_TRY(skip_if_refused(decoding_open(&with, &test->run, &test->context)));
    for (int64_t first = 0; first < SAMPLES; first += at_once)
        FEINT_TRY(decode_examples(&with, on.model, &on.corpus, FEINT_TEST, first, at_once, 0,
                                  &test->memory, texts + first));
    decoding_close(&with);

    const char *end = on.model->lexicon.target_words.list.items[FEINT_EOS];
    for (int i = 0; i < SAMPLES; i++)
        if (strstr(texts[i], end))
            return fail(FEINT_FAILED, "it emitted the word that ends an output");
    return FEINT_OK;
}

static feint_status check_outputs(check_context *test)
{
    const char *texts[SAMPLES];
    return decode_samples(test, SAMPLES, texts);
}

static feint_status check_independence(check_context *test)
{
    const char *together[SAMPLES], *alone[SAMPLES];
    FEINT_TRY(decode_samples(test, SAMPLES, together));
    FEINT_TRY(decode_samples(test, 1, alone));
    for (int i = 0; i < SAMPLES; i++)
        if (strcmp(together[i], alone[i]) != 0)
            return fail(FEINT_FAILED,
                        "a sentence gives '%.60s' in a batch and '%.60s' alone; draw with the "
                        "stepper's `keys`",
                        together[i], alone[i]);
    return FEINT_OK;
}

const check decoder_checks[] = {
    {"every sentence gets an output, even from an untrained model", check_outputs},
    {"an output does not depend on its batch", check_independence},
    {0},
};
