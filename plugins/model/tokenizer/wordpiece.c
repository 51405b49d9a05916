/* WordPiece: the longest piece that a word starts with, then the longest that continues it. */
#include "tokenizer/subwords.h"

/* False if some part of the word matches no piece. */
static bool add_longest_pieces(const subwords *self, slice word, tokens *out)
{
    for (int32_t node = TRIE_ROOT, length; word.count > 0; node = self->continuation) {
        const int32_t id = trie_longest(&self->ids, node, word, &length);
        if (id < 0)
            return false;
        tokens_add(out, id, slice_part(word, 0, length));
        word = slice_part(word, length, word.count);
    }
    return true;
}

static void cut(subwords *self, slice word, tokens *out)
{
    const int64_t before = out->count;
    if (word.count > self->longest_word || !add_longest_pieces(self, word, out)) {
        out->count = before;
        tokens_add(out, self->unknown, word);
    }
}

feint_status wordpiece_read(subwords *into, const reader *from, const json_t *stated)
{
    const char *prefix = text_member(stated, "continuing_subword_prefix", "##");
    const pair_entry *continuation = trie_walk(&into->ids, prefix);
    const json_t *longest = json_object_get(stated, "max_input_chars_per_word");
    into->cut = cut;
    into->continuation = continuation ? continuation->number : *prefix ? -1 : TRIE_ROOT;
    into->longest_word = longest ? json_integer_value(longest) : 100;
    if (into->unknown < 0)
        return refuse(from, "the vocab lacks its unk_token, '%s'",
                      text_member(stated, "unk_token", ""));
    return FEINT_OK;
}
