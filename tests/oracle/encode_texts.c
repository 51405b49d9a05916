/* encode-texts FOLDER: prints a line of pieces for each input in the JSON array on standard input,
 * and then the processor time that encoding them all takes. real_tokenizers.py runs it. */
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "encoding.h"

static feint_status encode_all(tokenizer *encoder, const json_t *inputs, bool prints)
{
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const tokenizer_input input = input_from_json(json_array_get(inputs, i));
        feint_encoded_text encoding = {.size = sizeof encoding};
        FEINT_TRY(tokenizer_encode(encoder, &input, &encoding));
        if (prints) {
            json_t *pieces = pieces_as_json(&encoding);
            char *line = json_dumps(pieces, JSON_COMPACT);
            puts(line);
            free(line);
            json_decref(pieces);
        }
    }
    return FEINT_OK;
}

int main(int count, char **arguments)
{
    json_t *inputs = count == 2 ? json_loadf(stdin, 0, NULL) : NULL;
    tokenizer *encoder = NULL;
    feint_status status = inputs ? tokenizer_open(plain_host(), arguments[1], &encoder)
                                 : fail(FEINT_BAD_INPUT, "usage: encode-texts FOLDER <INPUTS");
    const clock_t start = clock();
    if (status == FEINT_OK)
        status = encode_all(encoder, inputs, false);
    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (status == FEINT_OK)
        status = encode_all(encoder, inputs, true);
    if (status == FEINT_OK)
        printf("%f\n", seconds);
    else
        fprintf(stderr, "%s\n", error_message());
    tokenizer_free(encoder);
    json_decref(inputs);
    return status;
}
