#include <feint/subwords.h>
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/lines.h"
#include "check/context.h"
#include "model/subwords.h"

/* Some spell the host's specials, or the marks that tokenizers commonly put on pieces. */
static const char *const words[] = {"the",   "there", "other", "Straße", "straßen", "猫", "<unk>",
                                    "<eos>", "a@@",   "##b",   "▁c",     "aaaa",    "1,5"};
static const int64_t uses[COUNT_OF(words)] = {90, 9, 7, 3, 1, 6, 8, 8, 8, 8, 8, 5, 1};

typedef struct loaded_tokenizer {
    stage *instance;
    const feint_subwords *table;
    feint_subword_table learnt;
} loaded_tokenizer;

/* It is loaded into another instance than the one that learnt it, as in a later command. */
static feint_status learn_and_load(check_context *test, loaded_tokenizer *made)
{
    const feint_word_counts counts = {sizeof counts, 0, words, uses, COUNT_OF(words)};
    stage *learner;
    FEINT_TRY(skip_if_refused(check_context_open(test, &learner)));
    *made = (loaded_tokenizer){.table = plugin_interface(learner->plugin, FEINT_SUBWORDS),
                               .learnt = {.size = sizeof made->learnt}};
    FEINT_TRY(CALL(learner, made->table->learn(learner->self, &counts, &made->learnt)));
    FEINT_TRY(subword_table_check(learner, &made->learnt));
    FEINT_TRY(check_context_open(test, &made->instance));
    return CALL(made->instance, made->table->load(made->instance->self, &made->learnt));
}

static bool are_equal(const char *const *a, const char *const *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (strcmp(a[i], b[i]) != 0)
            return false;
    return true;
}

static feint_status check_learning(check_context *test)
{
    loaded_tokenizer first, second;
    FEINT_TRY(learn_and_load(test, &first));
    FEINT_TRY(learn_and_load(test, &second));
    const feint_subword_table *a = &first.learnt, *b = &second.learnt;
    if (a->piece_count != b->piece_count || a->rule_count != b->rule_count ||
        !are_equal(a->pieces, b->pieces, a->piece_count) ||
        !are_equal(a->rules, b->rules, a->rule_count))
        return fail(FEINT_FAILED, "it learnt two different tables from the same words");
    check_context_close_all(test);
    return FEINT_OK;
}

static feint_status join(const loaded_tokenizer *with, const int64_t *pieces, int64_t count,
                         const char **text)
{
    *text = NULL;
    FEINT_TRY(CALL(with->instance, with->table->join(with->instance->self, pieces, count, text)));
    return *text ? FEINT_OK : fail(FEINT_FAILED, "it gave no text");
}

/* Twice over, so that the end of a word has to show. */
static feint_status split_and_join(const loaded_tokenizer *with, const char *word, pool *memory)
{
    const int64_t *pieces = NULL;
    int64_t count = 0;
    now_trying("on the word '%s'", word);
    FEINT_TRY(
        CALL(with->instance, with->table->split(with->instance->self, word, &pieces, &count)));
    if (count < 1)
        return fail(FEINT_FAILED, "it gave no piece");
    int64_t *twice = pool_zeroed(memory, 2 * count, sizeof *twice);
    bool is_known = true;
    for (int64_t i = 0; i < count; i++) {
        if (pieces[i] < FEINT_NO_PIECE || pieces[i] >= with->learnt.piece_count)
            return fail(FEINT_FAILED, "it gave piece %" PRId64 ", which its table lacks",
                        pieces[i]);
        is_known &= pieces[i] != FEINT_NO_PIECE;
        twice[i] = twice[count + i] = pieces[i];
    }
    if (!is_known)
        return FEINT_OK;
    const char *text;
    FEINT_TRY(join(with, twice, 2 * count, &text));
    const char *const *joined = split_words(text, memory, &count);
    if (count != 2 || !are_equal(joined, (const char *const[]){word, word}, 2))
        return fail(FEINT_FAILED, "its pieces, twice over, are joined into '%s'", text);
    return FEINT_OK;
}

static feint_status check_joining(check_context *test)
{
    loaded_tokenizer with;
    FEINT_TRY(learn_and_load(test, &with));
    for (int i = 0; i < COUNT_OF(words); i++)
        FEINT_TRY(split_and_join(&with, words[i], &test->memory));
    FEINT_TRY(split_and_join(&with, "Streather", &test->memory));
    FEINT_TRY(split_and_join(&with, "the☃", &test->memory));
    for (int64_t piece = 0; piece < with.learnt.piece_count; piece++) {
        const char *text;
        now_trying("on piece %" PRId64 " alone", piece);
        FEINT_TRY(join(&with, &piece, 1, &text));
    }
    check_context_close_all(test);
    return FEINT_OK;
}

const check tokenizer_checks[] = {
    {"it learns a valid table, the same every time", check_learning},
    {"joining undoes splitting, and takes any piece", check_joining},
    {0},
};
