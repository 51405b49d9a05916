#include "model/subwords.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/lines.h"
#include "pipeline/keys.h"
#include "support/buffer.h"

enum { FIRST_PIECE = FEINT_UNK + 1 }; /* the id of a table's first piece */

typedef struct subwords {
    const feint_subwords *table;
    stage *of[SIDES]; /* one and the same if they are joint; the source's may be NULL */
} subwords;

/* The members of the lexicon's "tokenizer". A joint vocabulary has only the target's. */
static const char *const rules_keys[SIDES] = {"rules", "target_rules"};

static const names *pieces_of(const model *m, side of)
{
    return of == SIDE_TARGET ? &m->lexicon.target_words : &m->lexicon.words;
}

bool subwords_cut(const model *m, side of)
{
    return m->subwords && m->subwords->of[of];
}

bool subwords_are_joint(const model *m)
{
    return m->subwords && m->subwords->of[SIDE_SOURCE] == m->subwords->of[SIDE_TARGET];
}

static bool has_own_instance(const model *m, side of)
{
    return subwords_cut(m, of) && (of == SIDE_TARGET || !subwords_are_joint(m));
}

/* ---- Learning ---- */

/* The words of the sides that an instance serves. */
static feint_word_counts count_words(const subwords *all, const stage *instance,
                                     const dataset *data, pool *memory)
{
    const int64_t spellings = data->spellings.list.count;
    const char **words = pool_zeroed(memory, spellings, sizeof *words);
    int64_t *uses = pool_zeroed(memory, 2 * spellings, sizeof *uses);
    int64_t *number = uses + spellings, count = 0; /* of each spelling, plus 1 */
    for (int64_t i = 0; i < data->splits[FEINT_TRAIN].count; i++) {
        const stored_example *example = &data->splits[FEINT_TRAIN].items[i];
        for (int64_t k = 0; k < example->word_count + example->target_count; k++) {
            const uint32_t spelling = data->words.items[example->first_word + k];
            if (all->of[k < example->word_count ? SIDE_SOURCE : SIDE_TARGET] != instance)
                continue;
            if (!number[spelling]) {
                words[count] = data->spellings.list.items[spelling];
                number[spelling] = ++count;
            }
            uses[number[spelling] - 1]++;
        }
    }
    return (feint_word_counts){sizeof(feint_word_counts), 0, words, uses, count};
}

static bool is_text(const char *text)
{
    json_t *as_json = json_string(text); /* NULL unless it is UTF-8 */
    json_decref(as_json);
    return as_json != NULL;
}

/* False if a piece is repeated, or is a special. */
static bool number_pieces(names *into, const feint_subword_table *table)
{
    lexicon_start_pieces(into);
    for (int64_t i = 0; i < table->piece_count; i++)
        if (!is_text(table->pieces[i]) || names_add(into, table->pieces[i]) != FIRST_PIECE + i)
            return false;
    return true;
}

feint_status subword_table_check(const stage *tokenizer, const feint_subword_table *table)
{
    names numbered = {0};
    bool is_valid = number_pieces(&numbered, table);
    names_free(&numbered);
    for (int64_t i = 0; i < table->rule_count; i++)
        is_valid &= is_text(table->rules[i]);
    if (is_valid)
        return FEINT_OK;
    return fail(FEINT_FAILED,
                "the tokenizer '%s' must give UTF-8, and distinct pieces that are no specials",
                tokenizer->plugin->about->name);
}

static feint_status adopt_table(model *m, side of, const feint_subword_table *table)
{
    FEINT_TRY(subword_table_check(m->subwords->of[of], table));
    json_t *rules = json_array();
    for (int64_t i = 0; i < table->rule_count; i++)
        json_array_append_new(rules, json_string(table->rules[i]));
    json_object_set_new(m->lexicon.tokenizer, rules_keys[of], rules);
    if (of == SIDE_SOURCE || subwords_are_joint(m))
        number_pieces(&m->lexicon.words, table);
    if (of == SIDE_TARGET)
        number_pieces(&m->lexicon.target_words, table);
    return FEINT_OK;
}

static feint_status learn(model *m, side of, const dataset *data)
{
    stage *instance = m->subwords->of[of];
    pool memory = {0};
    const feint_word_counts words = count_words(m->subwords, instance, data, &memory);
    feint_subword_table table = {.size = sizeof table};
    feint_status status = CALL(instance, m->subwords->table->learn(instance->self, &words, &table));
    if (status == FEINT_OK)
        status = adopt_table(m, of, &table);
    pool_free(&memory);
    return status;
}

/* ---- Loading ---- */

/* What decided the pieces, but for files, which may move. */
static json_t *settings_json(const section *chosen)
{
    json_t *made = json_pack("{ss}", "plugin", chosen->plugin->about->name);
    for (const setting *each = chosen->settings; each < chosen->settings + chosen->count; each++)
        if (each->text && each->option->type != FEINT_TYPE_PATH &&
            !(each->option->flags & FEINT_OPTION_INERT))
            json_object_set_new(made, each->option->name, json_any_text(each->text));
    return made;
}

/* A key that the plugin has gained since then is not compared. */
static feint_status check_settings(const json_t *tokenizer, const section *chosen,
                                   const char *folder)
{
    if (!tokenizer)
        return fail(FEINT_BAD_INPUT,
                    "%s: the model in %s reads whole words, so it cannot take a [tokenizer]",
                    chosen->where, folder);
    json_t *stored = json_object_get(tokenizer, "settings"), *value;
    if (!json_text_at(stored, "plugin") || !json_text_at(stored, "vocabulary"))
        return fail(FEINT_BAD_INPUT, "%s/" LEXICON_FILE ": its tokenizer has no settings", folder);
    json_t *stated = chosen ? settings_json(chosen) : json_object();
    feint_status status = FEINT_OK;
    const char *key;
    json_object_foreach (stored, key, value)
        if (status == FEINT_OK && !json_equal(value, json_object_get(stated, key)))
            status = fail(FEINT_BAD_INPUT,
                          "the model in %s keeps its pieces, which were learnt with "
                          "tokenizer.%s = %s; say the same here",
                          folder, key, json_is_string(value) ? json_string_value(value) : "?");
    json_decref(stated);
    return status;
}

static bool are_same_pieces(const names *a, const names *b)
{
    for (int64_t i = 0; i < a->list.count; i++)
        if (names_find(b, a->list.items[i]) != i)
            return false;
    return a->list.count == b->list.count;
}

static feint_status load(model *m, side of)
{
    const names *pieces = pieces_of(m, of);
    if (!lexicon_has_specials(pieces))
        return fail(FEINT_BAD_INPUT, "the pieces do not start with the four specials");
    if (subwords_are_joint(m) && !are_same_pieces(pieces, &m->lexicon.words))
        return fail(FEINT_BAD_INPUT, "the vocabulary is joint, and its two sides differ");
    const json_t *stored = json_object_get(m->lexicon.tokenizer, rules_keys[of]);
    const int64_t count = (int64_t)json_array_size(stored);
    const char **rules = pool_zeroed(&m->memory, count, sizeof *rules);
    bool are_texts = json_is_array(stored);
    for (int64_t i = 0; i < count && are_texts; i++) {
        rules[i] = json_string_value(json_array_get(stored, (size_t)i));
        are_texts = rules[i] != NULL;
    }
    if (!are_texts)
        return fail(FEINT_BAD_INPUT, "\"%s\" is no list of texts", rules_keys[of]);
    const feint_subword_table table = {.size = sizeof table,
                                       .pieces = pieces->list.items + FIRST_PIECE,
                                       .piece_count = pieces->list.count - FIRST_PIECE,
                                       .rules = rules,
                                       .rule_count = count};
    stage *instance = m->subwords->of[of];
    return CALL(instance, m->subwords->table->load(instance->self, &table));
}

static feint_status open_instances(model *m, const section *chosen)
{
    const int32_t vocabulary = section_setting(chosen, "vocabulary")->value.small;
    const char *name = m->stage->plugin->about->name;
    if (!m->generator)
        return fail(FEINT_BAD_INPUT,
                    "%s: a [tokenizer] serves a generator, and the model '%s' is none",
                    chosen->where, name);
    if (model_has_pieces(m) && vocabulary != VOCABULARY_TARGET)
        return fail(FEINT_BAD_INPUT,
                    "%s: the model '%s' cuts its input itself; set tokenizer.vocabulary = target",
                    chosen->where, name);
    subwords *made = m->subwords = pool_zeroed(&m->memory, 1, sizeof *made);
    made->table = plugin_interface(chosen->plugin, FEINT_SUBWORDS);
    FEINT_TRY(section_open(chosen, m->stage->context, &made->of[SIDE_TARGET]));
    if (vocabulary == VOCABULARY_SEPARATE)
        return section_open(chosen, m->stage->context, &made->of[SIDE_SOURCE]);
    made->of[SIDE_SOURCE] = vocabulary == VOCABULARY_JOINT ? made->of[SIDE_TARGET] : NULL;
    return FEINT_OK;
}

feint_status subwords_open(model *m, const section *chosen, const char *folder, const dataset *data)
{
    lexicon *known = &m->lexicon;
    const bool learns = data && known->target_words.list.count == 0;
    if (!learns && (chosen || known->tokenizer))
        FEINT_TRY(check_settings(known->tokenizer, chosen, folder));
    if (!chosen)
        return FEINT_OK;
    FEINT_TRY(open_instances(m, chosen));
    if (learns && !subwords_cut(m, SIDE_SOURCE))
        lexicon_count_words(known, data, true);
    if (learns) {
        json_decref(known->tokenizer);
        known->tokenizer = json_pack("{so}", "settings", settings_json(chosen));
    }
    for (side of = SIDE_SOURCE; of < SIDES; of++) {
        if (!has_own_instance(m, of))
            continue;
        FEINT_TRY(learns ? learn(m, of, data) : FEINT_OK);
        const feint_status status = load(m, of);
        if (status != FEINT_OK)
            return learns ? status
                          : fail(status, "%s/" LEXICON_FILE ": %s", folder, error_message());
    }
    return FEINT_OK;
}

void subwords_close(model *m)
{
    if (has_own_instance(m, SIDE_SOURCE))
        stage_close(m->subwords->of[SIDE_SOURCE]);
    if (m->subwords)
        stage_close(m->subwords->of[SIDE_TARGET]);
}

/* ---- Learning again ---- */

static uint64_t hash_of_pieces(const lexicon *of)
{
    char *text = json_dumps(of->tokenizer, JSON_SORT_KEYS);
    uint64_t hash = hash_text(text ? text : "");
    free(text);
    for (const names *const *each = (const names *const[]){&of->words, &of->target_words, NULL};
         *each; each++)
        for (int64_t i = 0; i < (*each)->list.count; i++)
            hash = feint_random_key(hash, hash_text((*each)->list.items[i]));
    return hash;
}

feint_status subwords_check_ranks(const model *m)
{
    if (!m->subwords)
        return FEINT_OK;
    /* Numbers are all equal if their variance is 0. These are small enough for exact sums. */
    const feint_world *world = m->tape->ranks->world;
    const double own = (double)(hash_of_pieces(&m->lexicon) & 0xFFFF);
    double sums[] = {own, own * own};
    FEINT_TRY(world_sum(world, sums, COUNT_OF(sums)));
    if (sums[0] * sums[0] == sums[1] * world->ranks)
        return FEINT_OK;
    return fail(FEINT_FAILED, "the tokenizer '%s' learnt different pieces on different ranks",
                m->subwords->of[SIDE_TARGET]->plugin->about->name);
}

feint_status subwords_check_stored(const model *m, const char *folder)
{
    lexicon stored = {0};
    const bool differs = m->subwords && lexicon_load(&stored, folder) == FEINT_OK &&
                         hash_of_pieces(&stored) != hash_of_pieces(&m->lexicon);
    lexicon_free(&stored);
    if (!differs)
        return FEINT_OK;
    return fail(FEINT_FAILED,
                "the tokenizer '%s' now learns other pieces than those in %s/" LEXICON_FILE
                ", so the run cannot resume; remove that folder to train from the start",
                m->subwords->of[SIDE_TARGET]->plugin->about->name, folder);
}

/* ---- Splitting and joining ---- */

feint_status subwords_split(const model *m, side of, const char *word, id_list *ids)
{
    stage *instance = m->subwords->of[of];
    const int64_t *pieces = NULL, known = pieces_of(m, of)->list.count - FIRST_PIECE;
    int64_t count = 0, taken = 0;
    FEINT_TRY(CALL(instance, m->subwords->table->split(instance->self, word, &pieces, &count)));
    for (; taken < count && pieces[taken] >= FEINT_NO_PIECE && pieces[taken] < known; taken++)
        LIST_PUSH(*ids, pieces[taken] == FEINT_NO_PIECE ? FEINT_UNK : FIRST_PIECE + pieces[taken]);
    if (count < 1 || taken < count)
        return fail(FEINT_FAILED, "the tokenizer '%s' gave a word no piece, or one that it lacks",
                    instance->plugin->about->name);
    return FEINT_OK;
}

static void add_word(buffer *to, const char *word)
{
    buffer_put(to, to->length > 0 ? " " : "");
    buffer_put(to, word);
}

/* `ids` hold no special. */
static feint_status add_joined(const model *m, const int64_t *ids, int64_t count, pool *memory,
                               buffer *to)
{
    int64_t *pieces = pool_zeroed(memory, count, sizeof *pieces), word_count;
    for (int64_t i = 0; i < count; i++)
        pieces[i] = ids[i] - FIRST_PIECE;
    stage *instance = m->subwords->of[SIDE_TARGET];
    const char *text = NULL;
    FEINT_TRY(CALL(instance, m->subwords->table->join(instance->self, pieces, count, &text)));
    if (!text)
        return fail(FEINT_FAILED, "the tokenizer '%s' joined pieces into no text",
                    instance->plugin->about->name);
    json_t *valid = json_any_text(text); /* pieces may be bytes, which a model can misuse */
    const char *const *words = split_words(json_string_value(valid), memory, &word_count);
    json_decref(valid);
    for (int64_t i = 0; i < word_count; i++)
        add_word(to, words[i]);
    return FEINT_OK;
}

feint_status join_target(const model *m, const int64_t *ids, int64_t count, pool *memory,
                         const char **text)
{
    buffer joined = {0};
    feint_status status = FEINT_OK;
    for (int64_t first = 0, end = 0; first < count && status == FEINT_OK; first = end) {
        while (m->subwords && end < count && ids[end] >= FIRST_PIECE)
            end++;
        if (end > first)
            status = add_joined(m, ids + first, end - first, memory, &joined);
        else
            add_word(&joined, m->lexicon.target_words.list.items[ids[end++]]);
    }
    if (joined.failed)
        exit_out_of_memory();
    *text = pool_text(memory, buffer_text(&joined), (size_t)joined.length);
    buffer_free(&joined);
    return status;
}
