/* The user's own sentence pairs. */
#include <feint/source.h>
#include <string.h>
#include <unistd.h>

#include "pairs.h"
#include "support/raw_text.h"

struct parallel {
    const feint_host *host;
    const char *stems[FEINT_SPLITS];
    const char *paths[FEINT_SPLITS][SIDES];
    const char *encoding;
    int32_t tokenise;
    int64_t max_words;

    pair_reader reader;
};

static bool is_given(const struct parallel *source, int32_t split)
{
    return source->stems[split] || source->paths[split][SOURCE_SIDE];
}

/* Finds a side's file by its own key or by the stem, plain or gzipped. If it returns false, `path`
 * is where the file should have been, or empty. */
static bool find_file(const struct parallel *source, int32_t split, int side, char path[PATH_MAX])
{
    const char *own = source->paths[split][side], *stem = source->stems[split];
    (void)snprintf(path, PATH_MAX, "%s", own ? own : "");
    if (own || !stem)
        return own != NULL;
    (void)snprintf(path, PATH_MAX, "%s.%s.gz", stem, side_extensions[side]);
    char plain[PATH_MAX];
    (void)snprintf(plain, sizeof plain, "%s.%s", stem, side_extensions[side]);
    if (access(plain, F_OK) != 0 && access(path, F_OK) == 0)
        return true;
    memcpy(path, plain, sizeof plain);
    return access(path, F_OK) == 0;
}

static bool has_links(const struct parallel *source, int32_t split)
{
    char path[PATH_MAX];
    return find_file(source, split, LINKS_SIDE, path);
}

static bool has_any_links(const struct parallel *source)
{
    return has_links(source, FEINT_TRAIN) || has_links(source, FEINT_DEV) ||
           has_links(source, FEINT_TEST);
}

static feint_status open_files(struct parallel *source, int32_t split)
{
    for (int side = 0; side < SIDES; side++) {
        char path[PATH_MAX];
        if (find_file(source, split, side, path))
            FEINT_TRY(lines_open(&source->reader.files[side], source->host, source->encoding,
                                 FEINT_TEXT_PAIRED_LINES, "%s", path));
        else if (side != LINKS_SIDE)
            return feint_fail(source->host, FEINT_BAD_INPUT,
                              "%s: no such file, plain or .gz; '%s' is what comes before .src and "
                              ".trg, and '%s_%s' takes a file of any name",
                              path, split_names[split], split_names[split], side_extensions[side]);
    }
    return FEINT_OK;
}

/* Counts the clause-ending punctuation that is attached to a word, less that which stands alone. */
static int64_t attached_punctuation(const char *text)
{
    int64_t balance = 0;
    for (const char *mark = text; (mark = strpbrk(mark, ".,!?;:")); mark++)
        if (strchr(" \n", mark[1]))
            balance += mark == text || strchr(" \n", mark[-1]) ? -1 : 1;
    return balance;
}

/* Links count the words between spaces, so text that has them is never split further. */
static void choose_splitter(struct parallel *source, bool looks_raw)
{
    const bool raw = source->tokenise < 0 ? looks_raw && !has_any_links(source) : source->tokenise;
    source->reader.host = source->host;
    source->reader.max_words = source->max_words;
    source->reader.split_words = raw ? words_split_raw : words_split;
}

static feint_status read_split(struct parallel *source, int32_t split, const feint_dataset *data)
{
    pair_reader *reader = &source->reader;
    FEINT_TRY(open_files(source, split));
    if (!reader->split_words) {
        choose_splitter(source, attached_punctuation(reader->files[SOURCE_SIDE].text) > 0);
        if (source->tokenise < 0 && reader->split_words == words_split_raw)
            feint_say(source->host, FEINT_NOTE,
                      "%s looks like raw text, so punctuation is split from words; 'tokenise = "
                      "false' prevents that",
                      reader->files[SOURCE_SIDE].path);
    }
    if (!has_links(source, split) && has_any_links(source))
        feint_warn(source->host, "%s has no alignments, though another split has",
                   reader->files[SOURCE_SIDE].path);
    split_assigner assigner = {
        .data = data,
        .split = split,
        .hold_out = {[FEINT_DEV] = !is_given(source, FEINT_DEV),
                     [FEINT_TEST] = !is_given(source, FEINT_TEST)},
    };
    return pairs_read(reader, &assigner);
}

static feint_status load(void *self, const char *folder, const feint_dataset *data)
{
    (void)folder;
    struct parallel *source = self;
    for (int32_t split = 0; split < FEINT_SPLITS; split++)
        if (is_given(source, split))
            FEINT_TRY(read_split(source, split, data));
    if (source->reader.cut_pairs > 0)
        feint_warn(source->host, "pairs cut to %" PRId64 " words a side (max_words): %" PRId64,
                   source->max_words, source->reader.cut_pairs);
    return FEINT_OK;
}

static feint_status parse(void *self, const char *line, const feint_dataset *data)
{
    struct parallel *source = self;
    choose_splitter(source, attached_punctuation(line) >= 0);
    return pairs_parse(&source->reader, line, data);
}

static feint_status create(void *self)
{
    const struct parallel *source = self;
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        const char *const *paths = source->paths[split], *name = split_names[split];
        const bool has_some = paths[SOURCE_SIDE] || paths[TARGET_SIDE] || paths[LINKS_SIDE];
        if (!source->stems[split] && has_some && !(paths[SOURCE_SIDE] && paths[TARGET_SIDE]))
            return feint_fail(source->host, FEINT_BAD_INPUT,
                              "parallel needs both '%s_src' and '%s_trg', or the stem '%s'", name,
                              name, name);
    }
    if (!is_given(source, FEINT_TRAIN) && !is_given(source, FEINT_TEST))
        return feint_fail(source->host, FEINT_BAD_INPUT, "parallel needs 'train' or 'test' files");
    return FEINT_OK;
}

static void destroy(void *self)
{
    pairs_free(&((struct parallel *)self)->reader);
}

static const feint_source source_table = {
    .size = sizeof source_table, .load = load, .parse = parse};

#define PATH_OPTION(field, key, text)                                                              \
    FEINT_OPTION(struct parallel, field, .name = (key), .type = FEINT_TYPE_PATH, .help = (text))

#define SPLIT_OPTIONS(split, key, if_unset)                                                        \
    PATH_OPTION(stems[split], key,                                                                 \
                "The stem of the " key " files: STEM.src, STEM.trg and, if it exists, "            \
                "STEM.align; each may end in .gz." if_unset),                                      \
        PATH_OPTION(paths[split][SOURCE_SIDE], key "_src",                                         \
                    "The " key " source sentences, one a line, in place of the stem's."),          \
        PATH_OPTION(paths[split][TARGET_SIDE], key "_trg",                                         \
                    "The " key " target sentences, in place of the stem's."),                      \
        PATH_OPTION(paths[split][LINKS_SIDE], key "_align",                                        \
                    "The " key " links, as source-target from 0, in place of the stem's.")

static const feint_plugin parallel = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct parallel),
    .kind = "source",
    .name = "parallel",
    .summary = "Your own sentence pairs, from files whose lines correspond.",
    .options = FEINT_OPTIONS(
        SPLIT_OPTIONS(FEINT_TRAIN, "train", ""),
        SPLIT_OPTIONS(FEINT_DEV, "dev", " Without dev files, a tenth of train is set aside."),
        SPLIT_OPTIONS(FEINT_TEST, "test", " Without test files, a tenth of train is set aside."),
        ENCODING_OPTION(struct parallel),
        FEINT_FLAG(struct parallel, tokenise, NULL,
                   "Splits punctuation from words. By default it does so if there are no "
                   "alignments and the text looks raw."),
        FEINT_INTEGER(struct parallel, max_words, "250", 1, FEINT_MOST_WORDS,
                      "Longer sentences are cut to this many words, and a warning counts them.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SOURCE, &source_table)),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&parallel);
