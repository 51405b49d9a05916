/* The cases of attention over texts that share rows. */
#include "support/operation_builder.h"

/* A text's first tokens are those of the text before it. Its queries are its last ones. */
typedef struct text {
    int64_t shared, tokens, queries;
} text;

typedef struct tree {
    int64_t count;
    text texts[6];
    int64_t key_heads, group, head_width;
    bool is_large;
} tree;

static const tree trees[] = {
    {0, {{0}}, 2, 1, 3, false},
    {1, {{0, 1, 1}}, 1, 1, 1, false},
    {4, {{0, 5, 5}, {3, 9, 6}, {0, 0, 0}, {0, 4, 1}}, 2, 3, 7, false},
    {3, {{0, 18, 1}, {17, 18, 1}, {2, 3, 1}}, 1, 2, 16, false},
    {3, {{0, 70, 70}, {33, 75, 42}, {64, 66, 2}}, 1, 1, 4, false},
    {2, {{0, 7, 3}, {5, 8, 3}}, 2, 1, 133, true},
    {4, {{0, 90, 90}, {60, 100, 40}, {80, 300, 9}, {60, 61, 1}}, 2, 2, 32, true},
};

static void add_cases_of_tree(const tree *of)
{
    const operand segments = integers_below(of->count, 3, 1);
    int64_t queries = 0, tokens = 0;
    for (int64_t s = 0; s < of->count; s++) {
        const text each = of->texts[s];
        tokens += each.tokens;
        ((feint_segment *)segments.values)[s] =
            (feint_segment){queries, each.queries, tokens - each.queries};
        queries += each.queries;
    }
    const int64_t keys = tokens / 2 + 1, narrow = of->key_heads * of->head_width;
    const operand key_rows = integers_below(tokens, 1, keys);
    int64_t *rows = key_rows.values;
    for (int64_t s = 1; s < of->count; rows += of->texts[s++ - 1].tokens)
        for (int64_t k = 0; k < of->texts[s].shared; k++)
            rows[of->texts[s - 1].tokens + k] = rows[k];

    enum { PLAIN, RESTRICTED, WINDOWED, KINDS };
    const int64_t heads = of->key_heads * of->group, wide = heads * of->head_width;
    for (int kind = 0; kind < KINDS; kind++) /* with two bits of sight, some tokens see nothing */
        CASE(FEINT_OP_TREE_ATTENTION,
             .in = {reals_between(queries, wide, -3, 3), reals(keys, narrow), reals(keys, narrow),
                    segments, only_if(kind == RESTRICTED, integers_below(tokens, 2, 4)), key_rows},
             .out = {result(queries, wide), only_if(kind != PLAIN, result(tokens, heads))},
             .integer = {0, heads, 1, kind == WINDOWED ? 4 : 0}, .is_large = of->is_large);
}

void add_tree_cases(void)
{
    for (int i = 0; i < COUNT_OF(trees); i++)
        add_cases_of_tree(&trees[i]);
}
