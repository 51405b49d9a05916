#include "audit/cases.h"

#include <feint/random.h>
#include <string.h>

/* In a batch of one example, a decision's place is its row. */
static const uint8_t *marks_of_row(const batch *alone, int64_t decision)
{
    return alone->entry_marks.items + alone->row_offsets.items[decision];
}

question_list marked_questions(const subject *about)
{
    question_list found = {0};
    batch alone = {0};
    for (int64_t place = 0; place < about->corpus->data->splits[about->split].count; place++) {
        batch_fill_range(&alone, about->corpus, about->split, place, 1);
        for (int64_t decision = 0; decision < alone.expected.count; decision++)
            if (memchr(marks_of_row(&alone, decision), 1, (size_t)alone.ids.count))
                LIST_PUSH(found, (question){place, decision});
    }
    batch_free(&alone);
    return found;
}

uint64_t question_key(question asked, uint64_t key)
{
    return feint_random_key(key, (uint64_t)draw_of(asked.place, asked.decision));
}

const stored_example *example_of(const subject *about, question asked)
{
    return &about->corpus->data->splits[about->split].items[asked.place];
}

const char **spell_words(const dataset *data, int64_t first, int64_t count, pool *memory)
{
    const char **words = pool_zeroed(memory, count + 1, sizeof *words);
    for (int64_t i = 0; i < count; i++)
        words[i] = data->spellings.list.items[data->words.items[first + i]];
    return words;
}

audit_case *case_make(const batch *alone, question asked, pool *memory)
{
    const int64_t pieces = alone->ids.count;
    int32_t *piece_words = pool_zeroed(memory, pieces, sizeof *piece_words);
    uint8_t *piece_marks = pool_zeroed(memory, pieces, 1);
    /* Words beyond a cut are dropped, or else deleting a word would bring a new one into view. */
    int64_t words = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        piece_words[piece] = alone->words.items[piece];
        piece_marks[piece] = marks_of_row(alone, asked.decision)[piece];
        words = MAX(words, piece_words[piece] + 1);
    }

    uint8_t *marks = pool_zeroed(memory, words, 1);
    int64_t marked = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        if (piece_marks[piece] && !marks[piece_words[piece]]) {
            marks[piece_words[piece]] = 1;
            marked++;
        }
    }

    audit_case *made = pool_take(memory, sizeof *made);
    *made = (audit_case){
        .lent = {.size = sizeof(feint_case),
                 .decision = asked.decision,
                 .words = spell_words(alone->corpus->data, batch_example(alone, 0)->first_word,
                                      words, memory),
                 .word_count = words,
                 .piece_words = piece_words,
                 .pieces = pieces,
                 .word_scores = pool_zeroed(memory, words, sizeof(double)),
                 .piece_scores = pool_zeroed(memory, pieces, sizeof(double))},
        .asked = asked,
        .marks = marks,
        .piece_marks = piece_marks,
        .marked = marked,
        .expected = alone->expected.items[asked.decision],
    };
    return made;
}
