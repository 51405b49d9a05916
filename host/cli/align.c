#include "cli/command.h"
#include "data/parallel.h"
#include "session/session.h"

static void print_links(const feint_example *pair)
{
    for (int64_t i = 0; i < pair->link_count; i++)
        printf("%s%d-%d", i ? " " : "", pair->links[i].source, pair->links[i].target);
    putchar('\n');
}

static feint_status align(const invocation *given)
{
    dataset *pairs;
    const feint_status status = transform_parallel_files(
        align_command.name, given->values[FLAG_SET].items, placement_alone().threads,
        given->operands[0], given->operands[1], flag_value(given, FLAG_ENCODING), &pairs);
    for (int64_t i = 0; status == FEINT_OK && i < pairs->splits[FEINT_TRAIN].count; i++)
        print_links(dataset_get(pairs, FEINT_TRAIN, i));
    dataset_free(pairs);
    return status;
}

const command align_command = {
    "align",
    "SOURCE TARGET",
    2,
    2,
    TAKES(SET) | TAKES(ENCODING),
    "align the words of parallel text",
    "Learns word alignments from two tokenised files that correspond line by line, and prints a\n"
    "line of links i-j for each pair: source word i and target word j, from 0.\n"
    "--set align.KEY=VALUE changes the options that `feint plugins transform/align` lists.",
    align,
};
