/* Byte-pair encoding: a word starts as its characters, and the rules merge them in their order. */
#include <inttypes.h>
#include <stdlib.h>

#include "merges.h"
#include "spelling.h"
#include "support/grow.h"

struct bpe {
    const feint_host *host;
    int64_t merges, min_count;

    text_set rules, pieces;
    buffer text;
    int64_t *found; /* the pieces of the latest word */
    int64_t found_count, found_capacity;
};

static feint_status learn(void *self, const feint_word_counts *words, feint_subword_table *table)
{
    struct bpe *bpe = self;
    if (!learn_merges(words, bpe->merges, bpe->min_count, &bpe->rules, &bpe->pieces))
        return out_of_memory(bpe->host);
    table->pieces = bpe->pieces.items;
    table->piece_count = bpe->pieces.count;
    table->rules = bpe->rules.items;
    table->rule_count = bpe->rules.count;
    return FEINT_OK;
}

static bool is_piece(const char *text)
{
    return text_length(text) > 0 && !strchr(text, ' ');
}

static bool is_rule(const char *text)
{
    const size_t left = strcspn(text, " ");
    return left > CONTINUES_LENGTH && is_continued(text, left) && text[left] &&
           is_piece(text + left + 1);
}

static feint_status load_list(struct bpe *bpe, const char *const *texts, int64_t count,
                              bool of_rules, text_set *into)
{
    text_set_free(into);
    for (int64_t i = 0; i < count; i++) {
        if ((of_rules ? is_rule : is_piece)(texts[i]) && text_set_add(into, texts[i]) == i)
            continue;
        return into->failed
                   ? out_of_memory(bpe->host)
                   : feint_fail(bpe->host, FEINT_BAD_INPUT,
                                "%s %" PRId64 " is repeated, or is not like \"%s\"",
                                of_rules ? "rule" : "piece", i + 1, of_rules ? "wo@@ rd" : "wo@@");
    }
    return FEINT_OK;
}

static feint_status load(void *self, const feint_subword_table *table)
{
    struct bpe *bpe = self;
    FEINT_TRY(load_list(bpe, table->pieces, table->piece_count, false, &bpe->pieces));
    return load_list(bpe, table->rules, table->rule_count, true, &bpe->rules);
}

/* ---- Splitting ---- */

/* The place before a character, or after the last one of a stretch. */
typedef struct border {
    const char *at;
    int64_t rule; /* that would merge the pieces on its two sides; INT64_MAX if there is none */
    int merged;   /* 0 while it parts two pieces; else the number of the merge that took it */
} border;

/* The nearest border that still stands, to the right if `direction` is 1, or to the left. */
static border *neighbour(border *of, int direction)
{
    do
        of += direction;
    while (of->merged);
    return of;
}

static void find_rule(struct bpe *bpe, border *between)
{
    buffer_clear(&bpe->text);
    spell_piece(&bpe->text, neighbour(between, -1)->at, between->at);
    buffer_put(&bpe->text, " ");
    spell_piece(&bpe->text, between->at, neighbour(between, 1)->at);
    const int64_t rule = text_set_find(&bpe->rules, buffer_text(&bpe->text));
    between->rule = rule < 0 ? INT64_MAX : rule;
}

static void apply_rules(struct bpe *bpe, border *first, border *last)
{
    for (border *each = first + 1; each < last; each++)
        find_rule(bpe, each);
    for (int merges = 0;;) {
        int64_t earliest = INT64_MAX;
        for (const border *each = first + 1; each < last; each++)
            earliest = !each->merged && each->rule < earliest ? each->rule : earliest;
        if (earliest == INT64_MAX)
            return;
        for (border *each = first + 1; each < last; each++) {
            if (each->merged || each->rule != earliest)
                continue;
            each->merged = ++merges;
            if (neighbour(each, -1) > first)
                find_rule(bpe, neighbour(each, -1));
            if (neighbour(each, 1) < last)
                find_rule(bpe, neighbour(each, 1));
        }
    }
}

/* A merge is undone if it made a piece that training never had, since the model could not know it.
 * Only an unseen character is left without a piece. */
static void collect_pieces(struct bpe *bpe, border *first, const border *last)
{
    for (border *start = first; start < last;) {
        border *end = neighbour(start, 1), *latest = end;
        buffer_clear(&bpe->text);
        spell_piece(&bpe->text, start->at, end->at);
        const int64_t piece = text_set_find(&bpe->pieces, buffer_text(&bpe->text));
        if (piece >= 0 || end == start + 1) {
            bpe->found[bpe->found_count++] = piece < 0 ? FEINT_NO_PIECE : piece;
            start = end;
            continue;
        }
        for (border *each = start + 1; each < end; each++)
            latest = each->merged > latest->merged ? each : latest;
        latest->merged = 0;
    }
}

static feint_status split(void *self, const char *word, const int64_t **pieces, int64_t *count)
{
    struct bpe *bpe = self;
    if (!grow(bpe->found, bpe->found_capacity, (int64_t)strlen(word)))
        return out_of_memory(bpe->host);
    bpe->found_count = 0;
    while (*word) {
        border borders[LONGEST_STRETCH + 1], *last = borders;
        for (*last = (border){.at = word}; *word && last < borders + LONGEST_STRETCH;)
            *++last = (border){.at = word = next_character(word)};
        apply_rules(bpe, borders, last);
        collect_pieces(bpe, borders, last);
    }
    *pieces = bpe->found;
    *count = bpe->found_count;
    return bpe->text.failed ? out_of_memory(bpe->host) : FEINT_OK;
}

static feint_status join(void *self, const int64_t *pieces, int64_t count, const char **text)
{
    struct bpe *bpe = self;
    buffer_clear(&bpe->text);
    for (int64_t i = 0; i < count; i++) {
        const char *piece = bpe->pieces.items[pieces[i]];
        const int64_t length = text_length(piece);
        buffer_add(&bpe->text, piece, length);
        if (!piece[length] && i + 1 < count)
            buffer_put(&bpe->text, " ");
    }
    *text = buffer_text(&bpe->text);
    return bpe->text.failed ? out_of_memory(bpe->host) : FEINT_OK;
}

static void destroy(void *self)
{
    struct bpe *bpe = self;
    text_set_free(&bpe->rules);
    text_set_free(&bpe->pieces);
    buffer_free(&bpe->text);
    free(bpe->found);
}

static const feint_subwords subwords = {
    .size = sizeof subwords, .learn = learn, .load = load, .split = split, .join = join};

static const feint_plugin bpe_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_TARGETS,
    .instance_size = sizeof(struct bpe),
    .kind = "tokenizer",
    .name = "bpe",
    .summary = "Byte-pair encoding of characters, learnt from the training split.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct bpe, merges, "8000", 0, 1e6,
                      "The most merges to learn, which is about the size of the vocabulary. 0 "
                      "leaves single characters."),
        FEINT_INTEGER(struct bpe, min_count, "2", 1, 1e12,
                      "Learning ends when no pair of pieces occurs this often.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SUBWORDS, &subwords)),
    .destroy = destroy,
};

FEINT_LIBRARY(&bpe_plugin);
