/* Multi30K from English to German, tokenised and aligned as the paper used it. */
#include "pairs.h"
#include "published.h"

struct multi30k {
    const feint_host *host;
    pair_reader reader;
};

static feint_status load(void *self, const char *folder, const feint_dataset *data)
{
    struct multi30k *source = self;
    pair_reader *reader = &source->reader;
    *reader = (pair_reader){
        .host = source->host, .split_words = words_split, .max_words = INT64_MAX, .lenient = true};
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        for (int side = 0; side < SIDES; side++)
            FEINT_TRY(lines_open(&reader->files[side], source->host, NULL, FEINT_TEXT_PAIRED_LINES,
                                 "%s/%s.en-de.%s", folder, split_names[split],
                                 side_extensions[side]));
        FEINT_TRY(pairs_read(reader, &(split_assigner){.data = data, .split = split}));
    }
    if (reader->empty_pairs > 0 || reader->stray_lines > 0)
        feint_warn(source->host,
                   "multi30k: dropped %" PRId64 " empty pairs, and in %" PRId64
                   " lines the links past the end of a sentence; the published files have both",
                   reader->empty_pairs, reader->stray_lines);
    return FEINT_OK;
}

static void destroy(void *self)
{
    pairs_free(&((struct multi30k *)self)->reader);
}

static const feint_source source_table = {
    .size = sizeof source_table,
    .files = multi30k_files,
    .load = load,
};

static const feint_plugin multi30k = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct multi30k),
    .kind = "source",
    .name = "multi30k",
    .summary = "Image captions from English to German; aligned source words are marked.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SOURCE, &source_table)),
    .destroy = destroy,
};

FEINT_LIBRARY(&multi30k);
