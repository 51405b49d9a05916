/* A tokenizer's files are refused, or give pieces within the vocabulary and within the text. The
 * input is the files and a text, parted by form feeds. */
#include "tokenizer/tokenizer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "support/harness.h"

enum { VOCABULARY, SETTINGS, TEXT, PARTS };

static void check_pieces(const tokenizer *from, const feint_piece *pieces, int64_t count,
                         const char *text)
{
    for (int64_t i = 0; i < count; i++) {
        require(pieces[i].id >= 0 && pieces[i].id < tokenizer_size(from));
        require(pieces[i].start >= 0 && pieces[i].start <= pieces[i].end);
        require((size_t)pieces[i].end <= strlen(text));
    }
}

static void encode(tokenizer *with, const char *text, unsigned choice)
{
    const tokenizer_input input = {.text = text,
                                   .second = choice & 2 ? text : NULL,
                                   .before = choice & 4 ? "<s> a " : NULL,
                                   .plain_text = choice & 8,
                                   .longest = choice >> 4};
    feint_encoded_text made = {.size = sizeof made};
    if (!accepted(tokenizer_encode(with, &input, &made)))
        return;
    require(input.longest == 0 || made.count <= input.longest);
    check_pieces(with, made.pieces, made.count, text);
    check_pieces(with, made.cut, made.cut_count, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const stage *lender;
    if (!lender)
        lender = open_stage("optimizer", "adam", NULL);
    const unsigned choice = take_byte(&bytes, &length);
    char *copy = strndup((const char *)bytes, length), *rest = copy;
    const char *parts[PARTS];
    for (int i = 0; i < PARTS; i++)
        parts[i] = rest ? strsep(&rest, "\f") : "{}";

    char *vocabulary = fuzz_file(choice & 1 ? "vocab.txt" : "tokenizer.json", parts[VOCABULARY],
                                 strlen(parts[VOCABULARY]));
    free(fuzz_file("tokenizer_config.json", parts[SETTINGS], strlen(parts[SETTINGS])));
    char *folder = fuzz_path(".");
    tokenizer *opened;
    if (accepted(tokenizer_open(&lender->host, folder, &opened)))
        encode(opened, parts[TEXT], choice);
    tokenizer_free(opened);
    require(unlink(vocabulary) == 0);
    free(folder);
    free(vocabulary);
    free(copy);
    return 0;
}
