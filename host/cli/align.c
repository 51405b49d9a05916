#include "base/error.h"
#include "cli/command.h"
#include "cli/texts.h"
#include "data/load.h"
#include "session/session.h"

typedef struct alignment {
    stage_context context;
    stage *aligner;
    parallel_texts texts;
    dataset *pairs;
    pool memory;
} alignment;

static feint_status align_files(const invocation *given, alignment *a)
{
    const plugin *found;
    int64_t used = 0;
    FEINT_TRY(registry_find("transform", align_command.name, ".", &found));
    FEINT_TRY(open_with_settings(found, given->values[FLAG_SET].items, &a->context, &a->memory,
                                 &used, &a->aligner));
    if (used < given->values[FLAG_SET].count)
        return fail(FEINT_BAD_INPUT, "--set takes align.KEY=VALUE here");
    FEINT_TRY(texts_add(&a->texts, given->operands[0]));
    FEINT_TRY(texts_add(&a->texts, given->operands[1]));

    for (int64_t line = 0; line < a->texts.count; line++) {
        feint_example pair = {.size = sizeof pair, .file = given->operands[0], .line = line + 1};
        pool words = {0};
        pair.words = split_words(a->texts.lines.items[0][line], &words, &pair.word_count);
        pair.target = split_words(a->texts.lines.items[1][line], &words, &pair.target_count);
        const feint_status status = dataset_add(a->pairs, FEINT_TRAIN, &pair);
        pool_free(&words);
        FEINT_TRY(status);
    }
    return data_transform(a->aligner, 0, &a->pairs);
}

static feint_status align(const invocation *given)
{
    alignment a = {.context = {.threads = placement_alone().threads}, .pairs = dataset_new()};
    const feint_status status = align_files(given, &a);
    for (int64_t i = 0; status == FEINT_OK && i < a.pairs->splits[FEINT_TRAIN].count; i++) {
        const feint_example *pair = dataset_get(a.pairs, FEINT_TRAIN, i);
        for (int64_t k = 0; k < pair->link_count; k++)
            printf("%s%d-%d", k ? " " : "", pair->links[k].source, pair->links[k].target);
        putchar('\n');
    }
    stage_close(a.aligner);
    dataset_free(a.pairs);
    texts_free(&a.texts);
    pool_free(&a.memory);
    return status;
}

const command align_command = {
    "align",
    "SOURCE TARGET",
    2,
    2,
    TAKES(SET),
    "align the words of parallel text",
    "Learns word alignments from two tokenised files that correspond line by line, and prints a\n"
    "line of links i-j for each pair: source word i and target word j, from 0. --set "
    "align.KEY=VALUE\n"
    "changes the options that `feint plugins transform/align` lists.",
    align,
};
