#include "audit/cases.h"

#include <feint/random.h>
#include <string.h>

#include "model/kind.h"

static const uint8_t *marks_of(const batch *alone, int64_t decision)
{
    return alone->corpus->model->kind->decision_marks(alone, 0, decision);
}

decision_list marked_decisions(const audit_target *target)
{
    decision_list found = {0};
    batch alone = {0};
    for (int64_t place = 0; place < target->corpus->data->splits[target->split].count; place++) {
        batch_fill_range(&alone, target->corpus, target->split, place, 1);
        for (int64_t decision = 0; decision < alone.expected.count; decision++)
            if (memchr(marks_of(&alone, decision), 1, (size_t)alone.ids.count))
                LIST_PUSH(found, (decision_ref){place, decision});
    }
    batch_free(&alone);
    return found;
}

uint64_t decision_key(decision_ref ref, uint64_t key)
{
    return feint_random_key(key, (uint64_t)draw_of(ref.example, ref.decision));
}

const stored_example *example_of(const audit_target *target, decision_ref ref)
{
    return &target->corpus->data->splits[target->split].items[ref.example];
}

const char **spell_words(const dataset *data, int64_t first, int64_t count, pool *memory)
{
    const char **words = pool_zeroed(memory, count + 1, sizeof *words);
    for (int64_t i = 0; i < count; i++)
        words[i] = data->spellings.list.items[data->words.items[first + i]];
    return words;
}

feint_case *case_make(const batch *alone, decision_ref ref, pool *memory)
{
    const int64_t pieces = alone->ids.count;
    int32_t *piece_words = pool_zeroed(memory, pieces, sizeof *piece_words);
    uint8_t *piece_marks = pool_zeroed(memory, pieces, 1);
    /* Words beyond a cut are dropped, or else deleting a word would bring a new one into view. */
    int64_t words = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        piece_words[piece] = alone->words.items[piece];
        piece_marks[piece] = marks_of(alone, ref.decision)[piece];
        words = MAX(words, piece_words[piece] + 1);
    }

    uint8_t *marks = pool_zeroed(memory, words, 1);
    for (int64_t piece = 0; piece < pieces; piece++)
        if (piece_marks[piece])
            marks[piece_words[piece]] = 1;

    feint_case *made = pool_take(memory, sizeof *made);
    *made = (feint_case){
        .size = sizeof *made,
        .decision = ref.decision,
        .words =
            spell_words(alone->corpus->data, batch_example(alone, 0)->first_word, words, memory),
        .word_count = words,
        .piece_words = piece_words,
        .pieces = pieces,
        .word_scores = pool_zeroed(memory, words, sizeof(double)),
        .piece_scores = pool_zeroed(memory, pieces, sizeof(double)),
        .example = ref.example,
        .marks = marks,
        .piece_marks = piece_marks,
        .expected = alone->expected.items[ref.decision],
    };
    return made;
}
