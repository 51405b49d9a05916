/* What the second interface of penalties shows of a pass, and how it runs the model again. */
#include <math.h>
#include <string.h>

#include "models.h"
#include "train/all_layers.h"

#define TEXTS ARGUMENTS("w4 *w5 w6 w11", "*w5 w8", "w7 w4 w4 *w5 w9", "w10", "*w5 *w6")

static const feint_pass *first_pass(rig *r, model_pass *pass)
{
    begin_step(r);
    *pass = (model_pass){.model = r->model,
                         .input = &r->batch,
                         .forcing = {.by_model = true, .key = 3},
                         .all_rows = r->batch.expected.count,
                         .taps_self_attention = true};
    assert_ok(pass_run(pass));
    return pass_table(pass, "test");
}

static double distance(rig *r, feint_tensor *x, feint_tensor *y)
{
    const float *a = rig_values(r, x), *b = rig_values(r, y);
    double sum = 0;
    assert_int_equal(view_bytes(&x->view), view_bytes(&y->view));
    for (int64_t i = 0; i < x->view.rows * x->view.columns; i++)
        sum += fabsf(a[i] - b[i]);
    return sum;
}

/* `context` is what each marked word becomes; "=" keeps it. */
static const char *const *replace_marked(void *context, int64_t index, const feint_example *example)
{
    (void)index;
    static const char *words[16];
    const char *other = context;
    for (int64_t i = 0; i < example->word_count; i++)
        words[i] = !example->marks[i] || (other && *other == '=') ? example->words[i] : other;
    return words;
}

static const feint_pass *with_marked_as(const feint_pass *pass, const char *other)
{
    return pass->rerun(pass, &(feint_change){.size = sizeof(feint_change),
                                             .context = (void *)other,
                                             .new_words = replace_marked});
}

static void a_rerun_without_change_repeats_the_logits(void **state)
{
    (void)state;
    for (int which = 0; which < MODELS; which++) {
        rig r;
        model_pass pass;
        open_model(&r, which, TEXTS);
        batch_fill(&r.batch, &r.corpus, FEINT_TRAIN, (const int64_t[]){4, 0, 2}, 3);
        const feint_pass *first = first_pass(&r, &pass);
        const feint_pass *same = first->rerun(first, &(feint_change){.size = sizeof(feint_change)});
        assert_int_equal(first->logits->view.rows, first->rows);
        assert_close(distance(&r, first->logits, same->logits), 0, 0);
        assert_close(distance(&r, first->logits, with_marked_as(same, "=")->logits), 0, 0);
        assert_true(distance(&r, first->logits, with_marked_as(first, "so")->logits) > 0);
        pass_free(&pass);
        rig_close(&r);
    }
}

/* The first tap of "states" is BERT's embeddings after dropout. */
static const char *dropped(rig *r, const feint_pass *pass, int64_t piece)
{
    feint_tensor *states = pass->tapped(pass, "states", 0);
    assert_non_null(states);
    const float *row = rig_values(r, states) + piece * states->view.columns;
    const char *mask = "";
    for (int64_t i = 0; i < states->view.columns; i++)
        mask = format("%s%d", mask, row[i] == 0);
    return mask;
}

static void pieces_keep_their_dropout_when_words_move(void **state)
{
    (void)state;
    rig r;
    model_pass pass;
    open_model(&r, BERT, ARGUMENTS("w4 *w5 w6 w11", "w7"));
    const feint_pass *first = first_pass(&r, &pass), *longer = with_marked_as(first, "w8 w9 w8");
    const feint_pass *shorter = with_marked_as(longer, NULL);
    assert_int_equal(longer->batch->pieces, first->batch->pieces + 2);
    assert_int_equal(shorter->batch->pieces, first->batch->pieces - 1);
    assert_string_not_equal(dropped(&r, first, 3), dropped(&r, first, 4));
    for (int64_t piece = 0; piece < first->batch->pieces; piece++) {
        const char *mask = dropped(&r, first, piece);
        assert_string_equal(dropped(&r, longer, piece > 2 ? piece + 2 : piece), mask);
        if (piece != 2)
            assert_string_equal(dropped(&r, shorter, piece > 2 ? piece - 1 : piece), mask);
    }
    pass_free(&pass);
    rig_close(&r);
}

static void a_text_tokenizer_gets_the_own_text_with_the_change(void **state)
{
    (void)state;
    static const char text[] = "so,  she said.";
    rig r;
    model_pass pass;
    open_model(&r, GPT2, ARGUMENTS("so , *she said .", "ok"));
    dataset_set_text(r.data, r.data->splits[FEINT_TRAIN].items, text, strlen(text));
    const feint_pass *first = first_pass(&r, &pass);
    const feint_pass *swapped = with_marked_as(first, "he"), *deleted = with_marked_as(first, NULL);
    assert_string_equal(swapped->example(swapped, 0)->text, "so,  he said.");
    assert_string_equal(deleted->example(deleted, 0)->text, "so,  said.");
    assert_null(first->example(first, 2));
    pass_free(&pass);
    rig_close(&r);
}

static feint_tensor *first_row(void *context, const feint_tape *t, const feint_batch *input,
                               feint_tensor *x)
{
    (void)context, (void)input;
    return t->slice_rows(t, x, 0, 1);
}

static void a_wrong_change_fails_with_its_reason(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"embedings", "has no tap 'embedings'"},
                                           {FEINT_TAP_EMBEDDINGS, "must keep its shape"},
                                           {FEINT_TAP_SELF_ATTENTION, "not replaced"},
                                           {NULL, "`tap` together with `replace`"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        rig r;
        model_pass pass;
        open_model(&r, BERT, TEXTS);
        const feint_pass *first = first_pass(&r, &pass);
        const feint_change change = {sizeof change, .tap = cases[i][0], .replace = first_row};
        assert_null(first->rerun(first, &change)->logits);
        assert_int_not_equal(r.model->tape->status, FEINT_OK);
        assert_contains(error_message(), cases[i][1]);
        pass_free(&pass);
        rig_close(&r);
    }
}

/* One head's weight on a piece, as a mean over the unmarked queries of the first example. */
static double mean_weight(const batch *input, const float *log_weights, int64_t heads, int64_t key,
                          int64_t head)
{
    const int64_t length = input->offsets.items[1];
    double sum = 0, queries = 0;
    for (int64_t query = 0; query < length; query++) {
        if (!input->marks.items[query]) {
            sum += expf(log_weights[(query * length + key) * heads + head]);
            queries++;
        }
    }
    return sum / queries;
}

static void all_layers_are_means_over_the_unmarked_queries(void **state)
{
    (void)state;
    for (int which = BERT; which <= GPT2; which++) {
        rig r;
        model_pass pass;
        feint_tensor *all, *layer;
        open_model(&r, which, TEXTS);
        int64_t column = first_pass(&r, &pass)->attention->heads, layers = 0;
        assert_ok(attention_of_all_layers(&pass, &all));
        const float *got = rig_values(&r, all);
        while ((layer = pass_tapped(&pass, FEINT_TAP_SELF_ATTENTION, layers++))) {
            const float *weights = rig_values(&r, layer);
            for (int64_t head = 0; head < layer->view.columns; head++, column++)
                for (int64_t key = 0; key < r.batch.offsets.items[1]; key++)
                    assert_close(expf(got[key * all->view.columns + column]),
                                 mean_weight(&r.batch, weights, layer->view.columns, key, head),
                                 1e-5);
        }
        assert_true(layers > 2);
        assert_int_equal(column, all->view.columns);
        pass_free(&pass);
        rig_close(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rerun_without_change_repeats_the_logits),
        cmocka_unit_test(pieces_keep_their_dropout_when_words_move),
        cmocka_unit_test(a_text_tokenizer_gets_the_own_text_with_the_change),
        cmocka_unit_test(a_wrong_change_fails_with_its_reason),
        cmocka_unit_test(all_layers_are_means_over_the_unmarked_queries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
