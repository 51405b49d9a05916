/* Keeps common words whole, and spells out the others letter by letter. A piece that ends a word
 * ends in a space, so joining only strings pieces together. <feint/subwords.h> has the contract. */
#include <feint/subwords.h>
#include <stdlib.h>
#include <string.h>

/* An instance. The host fills in the first field, and one for each option. */
struct speller {
    const feint_host *host;
    int64_t min_count;

    feint_subword_table table; /* its pieces are sorted */
    void *learnt, *pieces, *text;
};

/* Replaces one of the instance's buffers; NULL if memory ran out. */
static void *renew(void **buffer, size_t bytes)
{
    free(*buffer);
    return *buffer = calloc(bytes + 1, 1);
}

static size_t letter_length(const char *text)
{
    size_t length = 1;
    while (((unsigned char)text[length] & 0xC0) == 0x80)
        length++;
    return length;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static feint_status learn(void *self, const feint_word_counts *words, feint_subword_table *table)
{
    struct speller *speller = self;
    size_t most = 1; /* pieces, before the repeated ones go; their texts take 3 bytes for each */
    for (int64_t i = 0; i < words->count; i++)
        most += strlen(words->words[i]) + 1;
    const char **pieces = renew(&speller->learnt, most * (sizeof *pieces + 3));
    if (!pieces)
        return feint_fail(speller->host, FEINT_FAILED, "out of memory");

    char *text = (char *)(pieces + most);
    size_t count = 0;
    pieces[count++] = " ";
    for (int64_t i = 0; i < words->count; i++) {
        for (const char *at = words->words[i]; *at; at += letter_length(at)) {
            pieces[count++] = memcpy(text, at, letter_length(at));
            text += letter_length(at) + 1;
        }
        if (words->uses[i] >= speller->min_count) {
            pieces[count++] = text;
            text += sprintf(text, "%s ", words->words[i]) + 1;
        }
    }
    qsort(pieces, count, sizeof *pieces, by_text);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(pieces[i], pieces[table->piece_count - 1]) != 0)
            pieces[table->piece_count++] = pieces[i];
    table->pieces = pieces;
    return FEINT_OK;
}

static feint_status load(void *self, const feint_subword_table *table)
{
    struct speller *speller = self;
    speller->table = *table;
    for (int64_t i = 1; i < table->piece_count; i++)
        if (strcmp(table->pieces[i - 1], table->pieces[i]) >= 0)
            return feint_fail(speller->host, FEINT_BAD_INPUT, "the pieces are out of order");
    return FEINT_OK;
}

static int64_t find(const feint_subword_table *table, const char *piece)
{
    const char *const *found =
        bsearch(&piece, table->pieces, (size_t)table->piece_count, sizeof piece, by_text);
    return found ? found - table->pieces : FEINT_NO_PIECE;
}

static feint_status split(void *self, const char *word, const int64_t **pieces, int64_t *count)
{
    struct speller *speller = self;
    int64_t *found = renew(&speller->pieces, (strlen(word) + 1) * sizeof *found);
    char *piece = renew(&speller->text, strlen(word) + 1);
    if (!found || !piece)
        return feint_fail(speller->host, FEINT_FAILED, "out of memory");
    *pieces = found;
    *count = 1;
    (void)sprintf(piece, "%s ", word);
    if ((*found = find(&speller->table, piece)) != FEINT_NO_PIECE)
        return FEINT_OK;

    for (; *word; word += letter_length(word), ++*count) {
        (void)sprintf(piece, "%.*s", (int)letter_length(word), word);
        *found++ = find(&speller->table, piece);
    }
    *found = find(&speller->table, " ");
    return FEINT_OK;
}

static feint_status join(void *self, const int64_t *pieces, int64_t count, const char **text)
{
    struct speller *speller = self;
    size_t length = 0;
    for (int64_t i = 0; i < count; i++)
        length += strlen(speller->table.pieces[pieces[i]]);
    char *end = renew(&speller->text, length);
    if (!end)
        return feint_fail(speller->host, FEINT_FAILED, "out of memory");
    *text = end;
    for (int64_t i = 0; i < count; i++)
        end += sprintf(end, "%s", speller->table.pieces[pieces[i]]);
    return FEINT_OK;
}

static void destroy(void *self)
{
    const struct speller *speller = self;
    free(speller->learnt);
    free(speller->pieces);
    free(speller->text);
}

static const feint_subwords subwords = {
    .size = sizeof subwords, .learn = learn, .load = load, .split = split, .join = join};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct speller),
    .kind = "tokenizer",
    .name = "my-tokenizer",
    .summary = "Keeps common words whole, and spells out the others.",
    .options = FEINT_OPTIONS(FEINT_INTEGER(struct speller, min_count, "5", 1, 1e9,
                                           "A word that occurs this often stays whole.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SUBWORDS, &subwords)),
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
