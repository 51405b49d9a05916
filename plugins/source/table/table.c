/* The user's own labelled texts, from CSV, TSV or JSON Lines. */
#include <feint/source.h>
#include <stdlib.h>
#include <string.h>

#include "classes.h"
#include "sheet.h"
#include "splits.h"
#include "support/grow.h"
#include "support/letters.h"
#include "support/raw_text.h"

struct table_source {
    const feint_host *host;
    const char *train, *dev, *test;
    const char *text, *label, *id, *encoding;
    int32_t delimiter, header, tokenise;

    char *pair_names;    /* a copy of `text`, if that has a comma */
    const char *pair[2]; /* in it */
    buffer joined;       /* two texts of the current row */
    sheet sheets[FEINT_SPLITS];
    classes classes;
    text_set trained_classes, held_out_classes; /* of the training file's rows */
    words words;
    const char **column_names; /* of the current sheet, by column; NULL where there is none */
    const char **cells;        /* of the current row: their columns' names, then their texts */
    int64_t name_capacity, cell_capacity;
    pool numbers; /* the names of columns without a header */
};

/* What a first pass over a sheet's rows counts. Lines are 0 where there is no such row. */
struct row_counts {
    int64_t examples, labelled, without_text;
    int64_t first_unlabelled_line, first_textless_line;
};

static bool is_pair(const sheet *in)
{
    return in->columns[SECOND_TEXT] != NO_COLUMN;
}

static feint_status count_rows(struct table_source *source, const sheet *in,
                               struct row_counts *found)
{
    for (int64_t row = in->header + 1; row < in->records.row_count; row++) {
        if (!sheet_has_data_in(in, row))
            continue;
        FEINT_TRY(sheet_check_row(in, row));
        const char *label = sheet_text(in, row, LABEL);
        if (*label && !classes_count(&source->classes, label))
            return out_of_memory(source->host);
        if (!*label && !found->first_unlabelled_line)
            found->first_unlabelled_line = in->records.rows[row].line;
        const bool lacks_second = is_pair(in) && !*sheet_text(in, row, SECOND_TEXT);
        if ((!*sheet_text(in, row, TEXT) || lacks_second) && found->without_text++ == 0)
            found->first_textless_line = in->records.rows[row].line;
        found->labelled += *label != '\0';
        found->examples++;
    }
    return FEINT_OK;
}

static feint_status check_counts(const sheet *in, int32_t split, const struct row_counts *found)
{
    const lines *file = &in->file;
    if (found->labelled < found->examples && (found->labelled > 0 || split != FEINT_TEST))
        return refuse_at(file, found->first_unlabelled_line,
                         "this row has no label (rows without one: %" PRId64 " of %" PRId64 ")",
                         found->examples - found->labelled, found->examples);
    if (found->labelled < found->examples)
        feint_say(file->host, FEINT_NOTE, "%s: no labels were found, so accuracy cannot be scored",
                  file->path);
    if (found->without_text > 0)
        feint_warn(file->host,
                   "%s:%" PRId64 ": this row has no text, and is kept (such rows: %" PRId64 ")",
                   file->path, found->first_textless_line, found->without_text);
    return FEINT_OK;
}

/* The example's words last until the next call. */
static feint_status split_text(struct table_source *source, const char *text,
                               feint_example *example)
{
    char *copy = strdup(text);
    if (copy && source->tokenise)
        straighten_quotes(copy);
    const bool split =
        copy && (source->tokenise ? words_split_raw : words_split)(&source->words, copy);
    free(copy);
    if (!split)
        return out_of_memory(source->host);
    example->words = source->words.items;
    example->word_count = source->words.count;
    return FEINT_OK;
}

/* The same for two texts, of which the first has `length` bytes. */
static feint_status split_pair(struct table_source *source, const char *both, size_t length,
                               feint_example *example)
{
    char *first = strndup(both, length);
    const feint_status status =
        first ? split_text(source, first, example) : out_of_memory(source->host);
    free(first);
    FEINT_TRY(status);
    example->has_second_text = true;
    example->second_text_start = (int32_t)example->word_count;
    return split_text(source, both, example);
}

/* Puts a row's two texts in `joined`, with the only separator between them. */
static feint_status join_pair(struct table_source *source, const sheet *in, int64_t row,
                              const char *(*spelling)(const records *, const record_cell *))
{
    buffer *joined = &source->joined;
    const record_cell *first = records_find(&in->records, row, in->columns[TEXT]);
    const record_cell *second = records_find(&in->records, row, in->columns[SECOND_TEXT]);
    buffer_clear(joined);
    buffer_put(joined, first ? spelling(&in->records, first) : "");
    const int64_t boundary = joined->length;
    buffer_format(joined, " %s", second ? spelling(&in->records, second) : "");
    if (joined->failed)
        return out_of_memory(source->host);
    for (char *stray = joined->bytes; (stray = strchr(stray, *FEINT_TEXT_SEPARATOR));)
        *stray = ' ';
    joined->bytes[boundary] = *FEINT_TEXT_SEPARATOR;
    return FEINT_OK;
}

static feint_status read_text(struct table_source *source, const sheet *in, int64_t row,
                              feint_example *example)
{
    if (!is_pair(in)) {
        const record_cell *cell = records_find(&in->records, row, in->columns[TEXT]);
        example->text = cell ? cell_as_written(&in->records, cell) : NULL;
        return split_text(source, sheet_text(in, row, TEXT), example);
    }
    FEINT_TRY(join_pair(source, in, row, cell_text));
    const char *both = source->joined.bytes;
    FEINT_TRY(split_pair(source, both, strcspn(both, FEINT_TEXT_SEPARATOR), example));
    FEINT_TRY(join_pair(source, in, row, cell_as_written));
    example->text = source->joined.bytes;
    return FEINT_OK;
}

/* A column that the header does not name is called by its number from 1. */
static const char *column_name(struct table_source *source, int32_t column)
{
    if (!source->column_names[column]) {
        char number[16];
        const int length = snprintf(number, sizeof number, "%d", column + 1);
        source->column_names[column] = pool_try_text(&source->numbers, number, (size_t)length);
    }
    return source->column_names[column];
}

static feint_status name_columns(struct table_source *source, const sheet *in)
{
    if (!grow(source->column_names, source->name_capacity, MOST_COLUMNS))
        return out_of_memory(source->host);
    memset(source->column_names, 0, MOST_COLUMNS * sizeof *source->column_names);
    for (int32_t i = 0; in->header != NO_HEADER && i < in->records.rows[in->header].cell_count;
         i++) {
        const record_cell *cell = row_cells(&in->records, in->header) + i;
        source->column_names[cell->column] = cell_text(&in->records, cell);
    }
    return FEINT_OK;
}

/* Gives the example the row's other cells, until the next call. */
static feint_status attach_cells(struct table_source *source, const sheet *in, int64_t row,
                                 feint_example *example)
{
    const int64_t count = in->records.rows[row].cell_count;
    if (!grow(source->cells, source->cell_capacity, 2 * count))
        return out_of_memory(source->host);
    const char **names = source->cells, **values = names + count;
    const record_cell *cells = row_cells(&in->records, row);
    for (int64_t i = 0; i < count; i++) {
        if (cells[i].column == in->columns[TEXT] || cells[i].column == in->columns[SECOND_TEXT])
            continue;
        if (!(names[example->column_count] = column_name(source, cells[i].column)))
            return out_of_memory(source->host);
        values[example->column_count++] = cell_text(&in->records, &cells[i]);
    }
    example->column_names = names;
    example->column_values = values;
    return FEINT_OK;
}

static feint_status add_examples(struct table_source *source, const sheet *in,
                                 split_assigner *assigner)
{
    FEINT_TRY(name_columns(source, in));
    for (int64_t row = in->header + 1; row < in->records.row_count; row++) {
        if (!sheet_has_data_in(in, row))
            continue;
        const char *id = sheet_text(in, row, ID);
        feint_example example = {
            .size = sizeof example,
            .id = *id ? id : NULL,
            .label = class_of(&source->classes, sheet_text(in, row, LABEL)),
            .file = in->file.path,
            .line = in->records.rows[row].line,
        };
        FEINT_TRY(read_text(source, in, row, &example));
        FEINT_TRY(attach_cells(source, in, row, &example));
        FEINT_TRY(assigner_add(assigner, &example));
        text_set *seen = assigner->last_split == FEINT_TRAIN ? &source->trained_classes
                                                             : &source->held_out_classes;
        if (assigner->split == FEINT_TRAIN && text_set_add(seen, example.label) < 0)
            return out_of_memory(source->host);
    }
    return FEINT_OK;
}

static void warn_of_untrained_classes(const struct table_source *source)
{
    int64_t count = 0;
    const char *first = NULL;
    for (int64_t i = 0; i < source->held_out_classes.count; i++)
        if (text_set_find(&source->trained_classes, source->held_out_classes.items[i]) < 0 &&
            count++ == 0)
            first = source->held_out_classes.items[i];
    if (count > 0)
        feint_warn(source->host,
                   "%s: every row of the class '%.60s' is set aside for dev or test, so the model "
                   "cannot learn it (such classes: %" PRId64 ")",
                   source->train, first, count);
}

static feint_status read_split(struct table_source *source, int32_t split, const char *path,
                               const feint_dataset *data)
{
    const table_hints hints = {{source->text, source->label, source->id},
                               source->header,
                               source->encoding,
                               {source->pair[0], source->pair[1]}};
    const sheet *earlier = source->train && split != FEINT_TRAIN ? source->sheets : NULL;
    sheet *in = &source->sheets[split];
    FEINT_TRY(sheet_read(in, source->host, path, "\0,\t;|"[source->delimiter], &hints));
    if (in->header + 1 == in->records.row_count)
        return feint_fail(source->host, FEINT_BAD_INPUT, "%s: there are no rows of data%s", path,
                          in->header == NO_HEADER ? "" : " below the header");
    FEINT_TRY(sheet_choose_columns(in, &hints, earlier, split != FEINT_TEST));

    struct row_counts found = {0};
    FEINT_TRY(count_rows(source, in, &found));
    FEINT_TRY(check_counts(in, split, &found));
    if (!classes_end_file(&source->classes, source->host, path))
        return out_of_memory(source->host);

    split_assigner assigner = {
        .data = data,
        .split = split,
        .hold_out = {[FEINT_DEV] = !source->dev, [FEINT_TEST] = !source->test},
    };
    FEINT_TRY(assigner_start(&assigner, source->host, path, found.examples));
    return add_examples(source, in, &assigner);
}

static void destroy(void *self)
{
    struct table_source *source = self;
    for (int32_t split = 0; split < FEINT_SPLITS; split++)
        sheet_free(&source->sheets[split]);
    classes_free(&source->classes);
    text_set_free(&source->trained_classes);
    text_set_free(&source->held_out_classes);
    words_free(&source->words);
    free(source->column_names);
    free(source->cells);
    free(source->pair_names);
    buffer_free(&source->joined);
    pool_free(&source->numbers);
}

static feint_status load(void *self, const char *folder, const feint_dataset *data)
{
    (void)folder;
    struct table_source *source = self;
    const char *paths[FEINT_SPLITS] = {source->train, source->dev, source->test};
    for (int32_t split = 0; split < FEINT_SPLITS; split++)
        if (paths[split])
            FEINT_TRY(read_split(source, split, paths[split], data));
    warn_of_untrained_classes(source);
    return FEINT_OK;
}

static feint_status parse(void *self, const char *line, const feint_dataset *data)
{
    struct table_source *source = self;
    feint_example example = {.size = sizeof example};
    const char *boundary = strchr(line, *FEINT_TEXT_SEPARATOR);
    boundary = boundary ? boundary : strchr(line, '\t');
    if (source->pair[0] && !boundary)
        feint_warn(source->host, "a line without a tab is read as one text, not as a pair");
    FEINT_TRY(source->pair[0] && boundary ? split_pair(source, line, boundary - line, &example)
                                          : split_text(source, line, &example));
    return data->add(data, FEINT_TEST, &example);
}

static feint_status create(void *self)
{
    struct table_source *source = self;
    if (!source->train && !source->test)
        return feint_fail(source->host, FEINT_BAD_INPUT, "table needs a 'train' or a 'test' file");
    if (!source->text || !strchr(source->text, ','))
        return FEINT_OK;
    char *rest = source->pair_names = strdup(source->text);
    if (!rest)
        return out_of_memory(source->host);
    source->pair[0] = trim(strsep(&rest, ","));
    source->pair[1] = trim(rest);
    return FEINT_OK;
}

static const feint_source source_table = {
    .size = sizeof source_table, .load = load, .parse = parse};

static const feint_plugin table = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct table_source),
    .kind = "source",
    .name = "table",
    .summary = "Your own texts and their classes, from CSV, TSV or JSON Lines, gzipped or not.",
    .options = FEINT_OPTIONS(
        FEINT_PATH(struct table_source, train, "The file to train on."),
        FEINT_PATH(struct table_source, dev,
                   "The file to select an epoch by. Without it, a tenth of train is set aside."),
        FEINT_PATH(
            struct table_source, test,
            "The file to score, which may lack labels. Without it, a tenth of train is set aside."),
        FEINT_TEXT(
            struct table_source, text, NULL,
            "The column of the texts, by name or by number from 1. Guessed when that is plain. "
            "Two, with a comma between them, give pairs of texts."),
        FEINT_TEXT(
            struct table_source, label, NULL,
            "The column of the classes, by name or by number from 1. Guessed when that is plain."),
        FEINT_TEXT(struct table_source, id, NULL,
                   "The column that names each row in the predictions. By default one called 'id', "
                   "or else the row's place from 0."),
        FEINT_CHOICE(struct table_source, delimiter, "auto", "auto|comma|tab|semicolon|bar",
                     "What parts the fields. 'auto' also recognises JSON."),
        ENCODING_OPTION(struct table_source),
        FEINT_FLAG(struct table_source, header, NULL,
                   "Whether a row names the columns. By default it is guessed."),
        FEINT_FLAG(struct table_source, tokenise, "true",
                   "Splits punctuation from words, and straightens curly quotes. Turn it off for "
                   "text that is split by spaces "
                   "already.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SOURCE, &source_table)),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&table);
