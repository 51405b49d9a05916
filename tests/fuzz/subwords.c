/* The plugin `bpe`: what it learns from any words joins them back, and a stored table is refused or
 * gives pieces that exist. The input is words, and then perhaps pieces and rules, a line each; form
 * feeds part the three. */
#include "model/subwords.h"

#include <string.h>

#include "base/json.h"
#include "base/lines.h"
#include "fuzz.h"

static const char **lines_of(char *text, pool *memory, int64_t *count)
{
    const char **lines = pool_zeroed(memory, (int64_t)strlen(text) + 1, sizeof *lines);
    while (text)
        lines[(*count)++] = strsep(&text, "\n");
    return lines;
}

static void split_and_join(const stage *bpe, const feint_subword_table *table, const char *word,
                           bool was_learnt)
{
    const feint_subwords *slots = plugin_interface(bpe->plugin, FEINT_SUBWORDS);
    const int64_t *pieces;
    int64_t count;
    require(slots->split(bpe->self, word, &pieces, &count) == FEINT_OK && count > 0);
    bool is_known = true;
    for (int64_t i = 0; i < count; i++) {
        require(pieces[i] >= FEINT_NO_PIECE && pieces[i] < table->piece_count);
        is_known &= pieces[i] != FEINT_NO_PIECE;
    }
    const char *joined = "";
    require(!is_known || slots->join(bpe->self, pieces, count, &joined) == FEINT_OK);
    require(!was_learnt || strcmp(joined, word) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    pool memory = {0};
    json_t *valid = json_any_text(pool_text(&memory, (const char *)bytes, length));
    char *rest = pool_format(&memory, "%s", json_string_value(valid));
    json_decref(valid);
    feint_word_counts words = {.size = sizeof words};
    words.words = split_words(strsep(&rest, "\f"), &memory, &words.count);
    int64_t *uses = pool_zeroed(&memory, words.count, sizeof *uses);
    for (int64_t i = 0; i < words.count; i++)
        uses[i] = 1 + i % 3;
    words.uses = uses;

    const plugin *found;
    stage *learner, *bpe;
    stage_context silent = {.quiet = true};
    require(registry_find("tokenizer", "bpe", ".", &found) == FEINT_OK &&
            stage_open(found, "tokenizer", NULL, 0, &silent, &learner) == FEINT_OK &&
            stage_open(found, "tokenizer", NULL, 0, &silent, &bpe) == FEINT_OK);
    const feint_subwords *slots = plugin_interface(found, FEINT_SUBWORDS);
    feint_subword_table table = {.size = sizeof table};
    const bool learns = !rest;
    if (learns) {
        require(slots->learn(learner->self, &words, &table) == FEINT_OK);
        require(subword_table_check(learner, &table) == FEINT_OK);
    } else {
        table.pieces = lines_of(strsep(&rest, "\f"), &memory, &table.piece_count);
        table.rules = rest ? lines_of(rest, &memory, &table.rule_count) : NULL;
    }
    const bool is_loaded = accepted(CALL(bpe, slots->load(bpe->self, &table)));
    require(is_loaded || !learns);
    for (int64_t i = 0; is_loaded && i < words.count; i++)
        split_and_join(bpe, &table, words.words[i], learns);
    stage_close(bpe);
    stage_close(learner);
    pool_free(&memory);
    return 0;
}
