#include "answers.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "support/buffer.h"

enum { AS_WRITTEN, LOWER_CASE, CAPITALISED, UPPER_CASE, CASES, SPELLINGS = 2 * CASES };

/* The first CASES spellings are bare, and the others follow a space. */
static void spell(buffer *into, const char *answer, int spelling)
{
    const int letters = spelling % CASES;
    buffer_clear(into);
    buffer_put(into, spelling < CASES ? "" : " ");
    int32_t letter;
    for (ssize_t at = 0, used; answer[at]; at += used) {
        used = utf8proc_iterate((const uint8_t *)answer + at, -1, &letter);
        if (used < 1)
            return;
        const bool is_upper = letters == UPPER_CASE || (letters == CAPITALISED && at == 0);
        if (letters != AS_WRITTEN)
            letter = is_upper ? utf8proc_toupper(letter) : utf8proc_tolower(letter);
        uint8_t bytes[4];
        buffer_add(into, (const char *)bytes, utf8proc_encode_char(letter, bytes));
    }
}

/* -1 unless the text is one known piece, with nothing dropped. */
static feint_status piece_of(const transformer *model, const buffer *text, int64_t *id)
{
    if (text->failed)
        return out_of_memory(model->host);
    feint_encoded_text made = {.size = sizeof made};
    const tokenizer_input input = {.text = buffer_text(text), .no_template = true};
    FEINT_TRY(tokenizer_encode(model->tokenizer, &input, &made));
    const bool is_one = made.count == 1 && made.pieces[0].end == text->length &&
                        made.pieces[0].id != tokenizer_unknown(model->tokenizer);
    *id = is_one ? made.pieces[0].id : -1;
    return FEINT_OK;
}

/* Adds the pieces of the next answer. */
static feint_status add_answer(const transformer *model, const char *answer, buffer *text,
                               answer_pieces *to)
{
    const int64_t first = to->starts[to->answers];
    int64_t end = first;
    for (int spelling = 0; spelling < SPELLINGS; spelling++) {
        int64_t id, place = 0;
        spell(text, answer, spelling);
        FEINT_TRY(piece_of(model, text, &id));
        while (place < end && to->ids[place] != id)
            place++;
        if (place < first)
            return feint_fail(model->host, FEINT_BAD_INPUT,
                              "model.answers: '%s' differs from an earlier answer only in case",
                              answer);
        if (id >= 0 && place == end)
            to->ids[end++] = id;
    }
    if (end == first)
        return feint_fail(model->host, FEINT_BAD_INPUT,
                          "model.answers: '%s' is not one piece for this model; choose a commoner "
                          "word, or let the prompt offer letters such as A and B",
                          answer);
    to->starts[++to->answers] = end;
    return FEINT_OK;
}

feint_status answers_find(const transformer *model, const char *const *answers,
                          answer_pieces *found)
{
    size_t count = 0;
    while (answers[count])
        count++;
    found->starts = calloc(count + 1, sizeof *found->starts);
    found->ids = calloc(count + 1, SPELLINGS * sizeof *found->ids);
    feint_status status = found->starts && found->ids ? FEINT_OK : out_of_memory(model->host);
    buffer text = {0};
    for (size_t i = 0; i < count && status == FEINT_OK; i++)
        status = add_answer(model, answers[i], &text, found);
    buffer_free(&text);
    return status;
}

feint_tensor *answers_logits(const answer_pieces *of, const feint_tape *t, feint_tensor *states,
                             feint_tensor *rows)
{
    const int64_t examples = t->rows(states), pieces = of->starts[of->answers];
    feint_tensor *vectors = t->gather(t, rows, t->integers(t, of->ids, pieces, 1));
    feint_tensor *logits = t->linear(t, states, vectors, NULL);
    int64_t *zeros = t->scratch(t, examples * (int64_t)sizeof *zeros);
    feint_tensor *first = t->integers(t, memset(zeros, 0, examples * sizeof *zeros), examples, 1);

    /* A row's log-sum-exp is its first logit plus the cross-entropy there. */
    feint_tensor **each = t->scratch(t, of->answers * (int64_t)sizeof(feint_tensor *));
    for (int64_t i = 0; i < of->answers; i++) {
        feint_tensor *own =
            t->slice_columns(t, logits, of->starts[i], of->starts[i + 1] - of->starts[i]);
        each[i] = t->add(t, t->slice_columns(t, own, 0, 1), t->cross_entropy(t, own, first));
    }
    return t->join_columns(t, each, of->answers);
}

void answers_free(answer_pieces *freed)
{
    free(freed->starts);
    free(freed->ids);
}
