/* The cases of the operations on packed sequences. */
#include "support/operation_builder.h"

/* A batch of sequences, and the size of the layer that reads it. */
typedef struct layout {
    int64_t count;
    int64_t lengths[12];
    int64_t heads;
    int64_t head_width;
    bool is_large;
} layout;

static const layout layouts[] = {
    {0, {0}, 2, 3, false},      {2, {0, 0}, 1, 4, false},
    {1, {1}, 1, 1, false},      {3, {1, 1, 1}, 2, 5, false},
    {1, {5}, 1, 64, false},     {4, {3, 0, 18, 1}, 3, 7, false},
    {2, {35, 2}, 1, 19, false}, {12, {28, 5, 70, 1, 33, 0, 16, 17, 9, 12, 3, 20}, 2, 40, true},
    {2, {5, 2}, 2, 133, true},
};

static int64_t entries_of(const layout *l)
{
    int64_t entries = 0;
    for (int64_t s = 0; s < l->count; s++)
        entries += l->lengths[s];
    return entries;
}

typedef enum key_order { OWN_KEYS, REVERSED_KEYS, SHARED_KEYS } key_order;

static operand segments(const layout *l, key_order order)
{
    const operand made = integers_below(l->count, 3, 1);
    feint_segment *table = made.values;
    for (int64_t s = 0, first = 0; s < l->count; first += l->lengths[s++]) {
        table[s] = (feint_segment){first, l->lengths[s], order == OWN_KEYS ? first : 0};
        if (order == REVERSED_KEYS)
            table[s].key = entries_of(l) - first - l->lengths[s] + 1;
    }
    return made;
}

static void add_segment_cases(const layout *l)
{
    const int64_t e = entries_of(l), s = l->count, c = l->heads;
    const operand own = segments(l, OWN_KEYS);
    CASE(FEINT_OP_SEGMENT_SUM, .in = {reals(e, l->head_width), own},
         .out = {result(s, l->head_width)}, .gradients = IN0, .is_large = l->is_large);
    for (int extreme = 0; extreme < 2; extreme++) {
        const double reach = extreme ? 100 : 3;
        const operand x = reals_between(e, c, -reach, reach);
        CASE(FEINT_OP_SEGMENT_LOG_SOFTMAX, .in = {x, own}, .out = {result(e, c)}, .gradients = IN0,
             .is_large = l->is_large, .is_extreme = extreme);
        CASE(FEINT_OP_SEGMENT_LOG_SUM_EXP, .in = {x, own, sprinkled(reals(e, 1), 2, 0)},
             .out = {result(s, c)}, .gradients = IN0, .is_large = l->is_large,
             .is_extreme = extreme);
    }
}

static void add_attention_cases(const layout *l, key_order order)
{
    const int64_t e = entries_of(l), s = l->count, h = l->heads;
    const int64_t d = h * l->head_width * (l->is_large ? 7 : 1);
    const int64_t n = order == OWN_KEYS ? e : e + 2;
    const unsigned both = order == SHARED_KEYS ? 0 : IN0 | IN1, shared = n == s ? both : 0;
    const operand table = segments(l, order);
    CASE(FEINT_OP_DOT_SCORES, .in = {reals(s, d), reals(n, d), table}, .out = {result(e, h)},
         .real = {0.35}, .gradients = both, .shared = shared, .is_large = l->is_large);
    CASE(FEINT_OP_ADDITIVE_SCORES,
         .in = {reals(s, d), reals_between(n, d, -3, 3), table, reals(1, d)}, .out = {result(e, 1)},
         .gradients = both ? both | IN3 : 0, .shared = shared, .is_large = l->is_large);
    CASE(FEINT_OP_ATTEND, .in = {reals(e, h), reals(n, d), table}, .out = {result(s, d)},
         .gradients = both, .is_large = l->is_large);
}

static void add_self_attention_cases(const layout *l)
{
    enum { PLAIN, RESTRICTED, DROPPING, KINDS };
    const int64_t e = entries_of(l), h = l->heads, d = h * l->head_width;
    for (int kind = 0; kind < KINDS; kind++) /* with two bits of sight, some tokens see nothing */
        CASE(FEINT_OP_SELF_ATTENTION,
             .in = {reals_between(e, d, -3, 3), reals(e, d), reals(e, d), segments(l, OWN_KEYS),
                    only_if(kind != PLAIN, integers_below(e, 2, 4)),
                    only_if(kind == DROPPING, integers_below(e, 1, INT64_MAX))},
             .out = {result(e, d), kind == PLAIN ? result(e, h) : private_result(e, h)},
             .integer = {-77, h}, .real = {kind == DROPPING ? 0.25 : 0},
             .gradients = IN0 | IN1 | IN2, .shared = kind == RESTRICTED ? IN0 | IN1 | IN2 : 0,
             .is_large = l->is_large);
}

static void add_recurrent_cases(const layout *l)
{
    const int64_t e = entries_of(l), h = l->head_width;
    for (int64_t reverse = 0; reverse < 2; reverse++) {
        operand weight = reals_between(4 * h, h, -0.4, 0.4);
        weight.is_parameter = reverse;
        CASE(FEINT_OP_LSTM,
             .in = {reals_between(e, 4 * h, -2, 2), segments(l, OWN_KEYS), weight, reals(1, 4 * h)},
             .out = {result(e, h), private_result(e, 4 * h), private_result(e, h)},
             .integer = {reverse}, .gradients = IN0 | IN2 | IN3, .is_large = l->is_large);
    }
    const int64_t width = l->is_large ? 3 * h : h;
    for (int shared = 0; shared < 2; shared++)
        CASE(FEINT_OP_GRU_CELL,
             .in = {reals_between(e, 3 * width, -3, 3), reals(e, 3 * width), reals(e, width)},
             .out = {result(e, width)}, .gradients = IN0 | IN1 | IN2,
             .shared = shared ? IN0 | IN1 : 0, .is_large = l->is_large);
}

void add_sequence_cases(void)
{
    for (const layout *l = layouts; l < layouts + COUNT_OF(layouts); l++) {
        add_segment_cases(l);
        add_attention_cases(l, OWN_KEYS);
        add_attention_cases(l, REVERSED_KEYS);
        add_attention_cases(l, SHARED_KEYS);
        add_self_attention_cases(l);
        add_recurrent_cases(l);
    }
}

/* What the second revision of self-attention adds. */
typedef struct pattern {
    int64_t group; /* heads that share their keys */
    int64_t is_causal;
    int64_t window;
    bool is_restricted;
} pattern;

static void add_cases_of_pattern(const layout *l, pattern p)
{
    const int64_t e = entries_of(l), h = l->heads * p.group, narrow = l->heads * l->head_width;
    const operand queries = reals_between(e, narrow * p.group, -3, 3), keys = reals(e, narrow);
    const operand sight = only_if(p.is_restricted, integers_below(e, 2, 4));
    CASE(FEINT_OP_SELF_ATTENTION_2,
         .in = {queries, keys, reals(e, narrow), segments(l, OWN_KEYS), sight,
                only_if(p.is_restricted, integers_below(e, 1, INT64_MAX))},
         .out = {result(e, queries.columns), p.is_restricted ? private_result(e, h) : result(e, h)},
         .integer = {5, h, p.is_causal, p.window}, .real = {p.is_restricted ? 0.25 : 0},
         .gradients = IN0 | IN1 | IN2, .shared = p.is_restricted ? IN1 | IN2 : 0,
         .is_large = l->is_large);

    const operand starts = integers_below(l->count, 1, 1);
    int64_t pairs = 0;
    for (int64_t s = 0; s < l->count; pairs += l->lengths[s] * l->lengths[s], s++)
        ((int64_t *)starts.values)[s] = pairs;
    CASE(FEINT_OP_SELF_SCORES, .in = {queries, keys, starts, segments(l, OWN_KEYS), sight},
         .out = {result(pairs, h)}, .integer = {0, h, p.is_causal, p.window},
         .gradients = IN0 | IN1, .is_large = l->is_large,
         .is_extreme = p.is_causal || p.window || p.is_restricted);
}

void add_pattern_cases(void)
{
    static const pattern patterns[] = {{2, 0, 0, false}, {3, 1, 0, true}, {1, 0, 3, false}};
    static const layout three_tiles = {1, {70}, 1, 4, false};
    for (const layout *l = layouts; l < layouts + COUNT_OF(layouts); l++) {
        for (int i = l->is_large ? 1 : 0; i < COUNT_OF(patterns); i++)
            add_cases_of_pattern(l, patterns[i]);
        const int64_t e = entries_of(l), width = 2 * l->head_width, d = l->heads * width;
        CASE(FEINT_OP_ROTATE, .in = {reals(e, d), reals(e, width)}, .out = {result(e, d)},
             .gradients = IN0, .is_large = l->is_large);
    }
    for (int64_t window = 33; window <= 34; window++) /* the first and last tiles meet at 34 */
        add_cases_of_pattern(&three_tiles, (pattern){.group = 1, .is_causal = 1, .window = window});
    static const layout two_blocks = {2, {3, 205}, 1, 4, true}; /* of the processor's queries */
    for (int i = 0; i < COUNT_OF(patterns); i++)
        add_cases_of_pattern(&two_blocks, patterns[i]);
    add_cases_of_pattern(&two_blocks, (pattern){.group = 1, .window = 9, .is_restricted = true});
}
