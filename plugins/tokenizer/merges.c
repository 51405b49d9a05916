/* A merge visits only the words that have its pair, and a heap gives the next pair. */
#include "merges.h"

#include <stdlib.h>

#include "spelling.h"
#include "support/grow.h"

/* A word, or a part of a long one: `length` symbols from `first` in the text. */
typedef struct stretch {
    int64_t first, length, uses;
} stretch;

typedef struct pair {
    int32_t left, right;
    int64_t uses;
    int64_t queued_uses;  /* of its latest entry in the heap */
    int64_t latest_place; /* the head of its list of places, or -1 */
} pair;

/* A stretch that has, or once had, a pair. */
typedef struct place {
    int64_t stretch, next;
} place;

/* A pair as it stood when it was queued. */
typedef struct candidate {
    int64_t uses, pair;
} candidate;

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        int64_t count, capacity;                                                                   \
    }

/* Does nothing once memory has run out. */
#define PUSH(l, array, ...)                                                                        \
    ((l)->failed = (l)->failed || !grow((array).items, (array).capacity, (array).count + 1),       \
     (l)->failed ? (void)0 : (void)((array).items[(array).count++] = (__VA_ARGS__)))

typedef struct learner {
    text_set symbols;    /* every piece so far */
    text_set pair_rules; /* each pair, spelled as a rule */
    ARRAY(pair) pairs;
    ARRAY(int32_t) text; /* the words, as symbols */
    ARRAY(stretch) stretches;
    ARRAY(place) places;
    ARRAY(candidate) heap;
    ARRAY(int64_t) risen; /* the pairs whose uses have risen since they were queued */
    buffer spelling;
    bool failed;
} learner;

/* The number in a set of what was just spelled. */
static int32_t add_spelling(learner *l, text_set *to)
{
    const int64_t number = text_set_add(to, buffer_text(&l->spelling));
    l->failed |= number < 0 || l->spelling.failed;
    buffer_clear(&l->spelling);
    return (int32_t)number;
}

/* ---- The heap ---- */

/* A piece's byte, as if one that ends its word had "</w>" after it, and the others nothing. */
static unsigned char byte_for_order(const char *piece, int64_t length, int64_t at)
{
    return (unsigned char)(at < length ? piece[at] : piece[length] ? '\0' : "</w>"[at - length]);
}

static int compare_symbols(const learner *l, int32_t left, int32_t right)
{
    const char *a = l->symbols.items[left], *b = l->symbols.items[right];
    const int64_t a_length = text_length(a), b_length = text_length(b);
    for (int64_t at = 0; left != right; at++) {
        const int of_a = byte_for_order(a, a_length, at), of_b = byte_for_order(b, b_length, at);
        if (of_a != of_b || of_a == 0)
            return of_a - of_b;
    }
    return 0;
}

/* Of equally common pairs the last in the alphabet goes first, as in subword-nmt. */
static bool goes_before(const learner *l, candidate a, candidate b)
{
    if (a.uses != b.uses)
        return a.uses > b.uses;
    const pair *p = &l->pairs.items[a.pair], *q = &l->pairs.items[b.pair];
    const int by_left = compare_symbols(l, p->left, q->left);
    return (by_left ? by_left : compare_symbols(l, p->right, q->right)) > 0;
}

static void enqueue(learner *l, int64_t number)
{
    pair *queued = &l->pairs.items[number];
    const candidate added = {queued->queued_uses = queued->uses, number};
    PUSH(l, l->heap, added);
    if (l->failed)
        return;
    int64_t at = l->heap.count - 1;
    for (; at > 0 && goes_before(l, added, l->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        l->heap.items[at] = l->heap.items[(at - 1) / 2];
    l->heap.items[at] = added;
}

static candidate dequeue(learner *l)
{
    candidate *heap = l->heap.items;
    const candidate first = heap[0], moved = heap[--l->heap.count];
    int64_t at = 0;
    for (int64_t child; (child = 2 * at + 1) < l->heap.count; at = child) {
        child += child + 1 < l->heap.count && goes_before(l, heap[child + 1], heap[child]);
        if (!goes_before(l, heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

/* NULL if none is left. A pair that has become rarer is queued anew only when it comes up. */
static const pair *commonest_pair(learner *l)
{
    for (int64_t i = 0; i < l->risen.count; i++) {
        const pair *risen = &l->pairs.items[l->risen.items[i]];
        if (risen->uses > risen->queued_uses)
            enqueue(l, l->risen.items[i]);
    }
    l->risen.count = 0;
    while (l->heap.count > 0 && !l->failed) {
        const candidate first = dequeue(l);
        pair *found = &l->pairs.items[first.pair];
        if (first.uses != found->queued_uses)
            continue;
        found->queued_uses = 0;
        if (first.uses == found->uses)
            return found;
        if (found->uses > 0)
            enqueue(l, first.pair);
    }
    return NULL;
}

/* ---- Counting ---- */

/* Adds a stretch's uses to a pair that has appeared in it, or with a `sign` of -1 takes them. */
static void count_pair(learner *l, int64_t within, int32_t left, int32_t right, int sign)
{
    buffer_put(&l->spelling, l->symbols.items[left]);
    buffer_put(&l->spelling, " ");
    buffer_put(&l->spelling, l->symbols.items[right]);
    const int64_t number = add_spelling(l, &l->pair_rules);
    if (number == l->pairs.count)
        PUSH(l, l->pairs, (pair){left, right, .latest_place = -1});
    if (l->failed)
        return;
    pair *counted = &l->pairs.items[number];
    counted->uses += sign * l->stretches.items[within].uses;
    if (sign < 0)
        return;
    PUSH(l, l->places, (place){within, counted->latest_place});
    PUSH(l, l->risen, number);
    counted->latest_place = l->places.count - 1;
}

/* Gives where the next stretch of the word starts. */
static const char *add_stretch(learner *l, const char *at, int64_t uses, text_set *pieces)
{
    stretch added = {.first = l->text.count, .uses = uses};
    for (const char *end; *at && added.length < LONGEST_STRETCH; at = end, added.length++) {
        end = next_character(at);
        spell_piece(&l->spelling, at, end);
        const int32_t symbol = add_spelling(l, &l->symbols);
        PUSH(l, l->text, symbol);
        for (int continued = 0; continued < 2; continued++) {
            buffer_add(&l->spelling, at, end - at);
            buffer_put(&l->spelling, continued ? CONTINUES : "");
            add_spelling(l, pieces);
        }
    }
    PUSH(l, l->stretches, added);
    for (int64_t i = added.first + 1; i < l->text.count && !l->failed; i++)
        count_pair(l, l->stretches.count - 1, l->text.items[i - 1], l->text.items[i], 1);
    return at;
}

/* ---- Merging ---- */

static void merge_within(learner *l, int64_t within, pair merged, int32_t made)
{
    stretch *changed = &l->stretches.items[within];
    int32_t *symbols = l->text.items + changed->first;
    int64_t kept = 0;
    for (int64_t i = 0; i < changed->length; i++, kept++) {
        symbols[kept] = symbols[i];
        if (i + 1 == changed->length || symbols[i] != merged.left || symbols[i + 1] != merged.right)
            continue;
        count_pair(l, within, merged.left, merged.right, -1);
        if (kept > 0) {
            count_pair(l, within, symbols[kept - 1], merged.left, -1);
            count_pair(l, within, symbols[kept - 1], made, 1);
        }
        if (++i + 1 < changed->length) {
            count_pair(l, within, merged.right, symbols[i + 1], -1);
            count_pair(l, within, made, symbols[i + 1], 1);
        }
        symbols[kept] = made;
    }
    changed->length = kept;
}

/* Whether a word's last piece would read as a continued one, or as one of the host's specials. */
static bool is_ambiguous(const char *last_piece)
{
    static const char *const specials[] = {"<pad>", "<sos>", "<eos>", "<unk>", NULL};
    for (const char *const *special = specials; *special; special++)
        if (strcmp(last_piece, *special) == 0)
            return true;
    return is_continued(last_piece, strlen(last_piece));
}

static void merge(learner *l, const pair *commonest, text_set *rules)
{
    const pair merged = *commonest; /* the list of pairs may move */
    const char *left = l->symbols.items[merged.left], *right = l->symbols.items[merged.right];
    buffer_add(&l->spelling, left, text_length(left));
    buffer_put(&l->spelling, right);
    if (!is_continued(right, strlen(right)) && is_ambiguous(buffer_text(&l->spelling))) {
        buffer_clear(&l->spelling);
        return;
    }
    const int32_t made = add_spelling(l, &l->symbols);
    text_set_add(rules, l->pair_rules.items[commonest - l->pairs.items]);
    for (int64_t at = merged.latest_place; at >= 0 && !l->failed; at = l->places.items[at].next)
        merge_within(l, l->places.items[at].stretch, merged, made);
}

static void learner_free(learner *l)
{
    text_set_free(&l->symbols);
    text_set_free(&l->pair_rules);
    free(l->pairs.items);
    free(l->text.items);
    free(l->stretches.items);
    free(l->places.items);
    free(l->heap.items);
    free(l->risen.items);
    buffer_free(&l->spelling);
}

bool learn_merges(const feint_word_counts *words, int64_t most, int64_t least_uses, text_set *rules,
                  text_set *pieces)
{
    learner l = {0};
    for (int64_t i = 0; i < words->count; i++)
        for (const char *at = words->words[i]; *at;)
            at = add_stretch(&l, at, words->uses[i], pieces);
    while (rules->count < most && !l.failed) {
        const pair *commonest = commonest_pair(&l);
        if (!commonest || commonest->uses < least_uses)
            break;
        merge(&l, commonest, rules);
    }
    for (int64_t i = 0; i < l.stretches.count && !l.failed; i++)
        for (int64_t at = 0; at < l.stretches.items[i].length; at++)
            text_set_add(pieces, l.symbols.items[l.text.items[l.stretches.items[i].first + at]]);
    learner_free(&l);
    return !l.failed && !rules->failed && !pieces->failed;
}
