#include "audit/cases.h"

#include <feint/random.h>
#include <string.h>

#include "base/json.h"
#include "model/kind.h"
#include "model/targets.h"

/* The row of `alone` that makes a decision: a word is decided at its first piece. */
static int64_t row_of_decision(const batch *alone, int64_t decision)
{
    return alone->corpus->model->kind->follows_reference
               ? target_first_step(alone->corpus, batch_example(alone, 0), decision)
               : 0;
}

int64_t count_decisions_of(const audit_target *target, const stored_example *example)
{
    return target->model->kind->follows_reference ? example->target_count + 1 : 1;
}

static bool is_marked(const audit_target *target, const batch *alone, int64_t decision,
                      int64_t piece)
{
    const int32_t word = alone->words.items[piece];
    if (target->focus)
        return word >= 0 && target->focus[batch_example(alone, 0)->first_word + word];
    return target->model->kind->decision_marks(alone, 0, row_of_decision(alone, decision))[piece];
}

static bool has_marked_piece(const audit_target *target, const batch *alone, int64_t decision)
{
    for (int64_t piece = 0; piece < alone->ids.count; piece++)
        if (is_marked(target, alone, decision, piece))
            return true;
    return false;
}

decision_list marked_decisions(const audit_target *target)
{
    decision_list found = {0};
    batch alone = {0};
    for (int64_t place = 0; place < target->corpus->data->splits[target->split].count; place++) {
        batch_fill_range(&alone, target->corpus, target->split, place, 1);
        for (int64_t decision = 0; decision < count_decisions_of(target, batch_example(&alone, 0));
             decision++)
            if (has_marked_piece(target, &alone, decision))
                LIST_PUSH(found, (decision_ref){place, decision});
    }
    batch_free(&alone);
    return found;
}

static int64_t count_examples(const decision_list *decisions)
{
    int64_t count = 0;
    for (int64_t i = 0; i < decisions->count; i++)
        count += i == 0 || decisions->items[i].example != decisions->items[i - 1].example;
    return count;
}

int64_t count_cut_off(const audit_target *target, const decision_list *marked)
{
    const dataset *data = target->corpus->data;
    int64_t count = 0;
    for (int64_t i = 0; i < data->splits[target->split].count; i++) {
        const stored_example *example = &data->splits[target->split].items[i];
        count += example->link_count > 0 ||
                 memchr(data->marks.items + example->first_word, 1, example->word_count);
    }
    return count - count_examples(marked);
}

int64_t count_ungrouped(const audit_target *target)
{
    const dataset *data = target->corpus->data;
    int64_t count = 0;
    for (int64_t i = 0; i < data->splits[target->split].count; i++) {
        const stored_example *example = &data->splits[target->split].items[i];
        for (int64_t at = example->first_word; at < example->first_word + example->word_count; at++)
            count += data->marks.items[at] && !target->grouped[at];
    }
    return count;
}

/* Selection sampling: each is kept with the chance that leaves exactly `most`. */
void sample_examples(decision_list *decisions, int64_t most, uint64_t key)
{
    int64_t left = count_examples(decisions), kept = 0, latest = -1;
    bool keeps = false;
    for (int64_t i = 0; i < decisions->count; i++) {
        if (decisions->items[i].example != latest) {
            latest = decisions->items[i].example;
            keeps = feint_random_below(key, (uint64_t)latest, left--) < most;
            most -= keeps;
        }
        if (keeps)
            decisions->items[kept++] = decisions->items[i];
    }
    decisions->count = kept;
}

void attention_shares_add(attention_shares *to, const feint_case *of)
{
    double marked_pieces = 0;
    for (int64_t i = 0; i < of->pieces; i++)
        marked_pieces += of->piece_marks[i];
    average_add(&to->base, 100 * marked_pieces / (double)of->pieces);
    average_add(&to->attention, 100 * of->marked_attention);
}

void attention_shares_write(const attention_shares *found, json_t *to)
{
    json_object_set_new(to, "attention", json_finite(average_of(found->attention)));
    json_object_set_new(to, "base", json_finite(average_of(found->base)));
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

feint_case *case_make(const audit_target *target, const batch *alone, decision_ref ref,
                      pool *memory)
{
    const int64_t pieces = alone->ids.count;
    int32_t *piece_words = pool_zeroed(memory, pieces, sizeof *piece_words);
    uint8_t *piece_marks = pool_zeroed(memory, pieces, 1);
    /* Words beyond a cut are dropped, or else deleting a word would bring a new one into view. */
    int64_t words = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        piece_words[piece] = alone->words.items[piece];
        piece_marks[piece] = is_marked(target, alone, ref.decision, piece);
        words = MAX(words, piece_words[piece] + 1);
    }

    uint8_t *marks = pool_zeroed(memory, 2 * words, 1), *ungrouped = marks + words;
    for (int64_t piece = 0; piece < pieces; piece++)
        if (piece_marks[piece])
            marks[piece_words[piece]] = 1;
    const int64_t first_word = batch_example(alone, 0)->first_word;
    for (int64_t i = 0; i < words; i++)
        ungrouped[i] = marks[i] && !(target->grouped && target->grouped[first_word + i]);

    feint_case *made = pool_take(memory, sizeof *made);
    *made = (feint_case){
        .size = sizeof *made,
        .decision = ref.decision,
        .words = spell_words(alone->corpus->data, first_word, words, memory),
        .word_count = words,
        .piece_words = piece_words,
        .pieces = pieces,
        .word_scores = pool_zeroed(memory, words, sizeof(double)),
        .piece_scores = pool_zeroed(memory, pieces, sizeof(double)),
        .example = ref.example,
        .marks = marks,
        .piece_marks = piece_marks,
        .ungrouped = ungrouped,
        .expected = alone->corpus->targets
                        ? -1
                        : alone->expected.items[row_of_decision(alone, ref.decision)],
        .head = alone->corpus->model->head,
    };
    return made;
}
