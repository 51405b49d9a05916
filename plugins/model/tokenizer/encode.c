/* From texts to pieces. All the texts of one input lie end to end, and origins count characters
 * there, until the pieces are written with offsets in the bytes of their own sentence. */
#include "support/letters.h"
#include "tokenizer/parts.h"

enum { BYTE_LEVEL_SPACE = 0x120, LONGEST_INPUT = 16 << 20 };

typedef struct encoder {
    tokenizer *parts;
    const tokenizer_input *input;
    range sentences[2]; /* in the characters of the input */
    range plain[2];     /* where special tokens stay text */
    int32_t bytes;      /* of the input so far */
} encoder;

/* ---- Tokens ---- */

/* Counts the spaces at a token's ends, given each of its characters in turn. */
static void count_space(token *of, uint32_t code, int32_t place)
{
    const bool is_blank = code == BYTE_LEVEL_SPACE || is_space(code);
    of->leading_spaces += is_blank && of->leading_spaces == place;
    of->trailing_spaces = is_blank ? of->trailing_spaces + 1 : 0;
}

static void add_words(encoder *e, slice text)
{
    tokenizer *parts = e->parts;
    tokens *out = &parts->tokens;
    const int64_t first = out->count;
    const characters *words = steps_run(&parts->pre_tokenizer, text);
    if (words->failure)
        out->failure = words->failure;
    for (int32_t word = 0; word < words->words && !out->failure; word++)
        parts->vocabulary.cut(&parts->vocabulary, characters_word(words, word), out);
    for (int64_t i = first; parts->templates.trims_offsets && i < out->count; i++) {
        const char *spelling = tokenizer_spell(parts, out->items[i].id);
        for (int32_t place = 0; *spelling; place++)
            count_space(&out->items[i], next_character(&spelling), place);
    }
}

/* Adds the added tokens of `among` that a text holds, and hands on the text between them. */
static void add_around(encoder *e, slice text, const trie *among,
                       void (*add_rest)(encoder *, slice))
{
    tokens *out = &e->parts->tokens;
    const added_token *found;
    int32_t done = 0;
    for (range match = {0}; (found = added_next(&e->parts->added, among, text, e->plain, &match));
         done = match.end) {
        if (done < match.start)
            add_rest(e, slice_part(text, done, match.start));
        tokens_add(out, found->id, slice_part(text, match.start, match.end));
        for (int32_t at = match.start; at < match.end && !out->failure; at++)
            count_space(&out->items[out->count - 1], text.codes[at], at - match.start);
    }
    if (done < text.count)
        add_rest(e, slice_part(text, done, text.count));
}

static void add_normalised(encoder *e, slice text)
{
    const characters *normal = steps_run(&e->parts->normaliser, text);
    if (normal->failure)
        e->parts->tokens.failure = normal->failure;
    else
        add_around(e, characters_all(normal), &e->parts->added.in_normalised, add_words);
}

/* ---- Sentences ---- */

/* Appends a text, which may be NULL, to the input. */
static range read_text(encoder *e, const char *text)
{
    tokenizer *parts = e->parts;
    characters *input = &parts->input;
    const int32_t start = input->count;
    text = text ? text : "";
    const int64_t length = (int64_t)strlen(text);
    if (length > LONGEST_INPUT)
        input->failure = "it is longer than 16 MB";
    else if (!grow(parts->bytes_before, parts->bytes_capacity, start + length + 1))
        input->failure = NO_MEMORY;
    if (input->failure)
        return (range){0};
    for (const char *at = text; *at;) {
        parts->bytes_before[input->count] = e->bytes + (int32_t)(at - text);
        characters_add(input, next_character(&at), (range){input->count, input->count + 1});
    }
    e->bytes += (int32_t)length;
    parts->bytes_before[input->count] = e->bytes;
    return (range){start, input->count};
}

/* Adds the tokens of the input so far, from a character on. */
static void add_input(encoder *e, int32_t start)
{
    const characters *input = &e->parts->input;
    if (input->failure) {
        e->parts->tokens.failure = input->failure;
    } else if (start < input->count) {
        e->plain[0] = e->input->plain_text ? e->sentences[0] : (range){0};
        e->plain[1] = e->input->plain_text ? e->sentences[1] : (range){0};
        add_around(e, slice_part(characters_all(input), start, input->count),
                   &e->parts->added.in_input, add_normalised);
    }
}

static bool holds_only_spaces(const encoder *e, int32_t start, int32_t end)
{
    while (start < end && e->parts->input.codes[start] == ' ')
        start++;
    return start >= end;
}

/* A token belongs to the first sentence that it reaches into. */
static void place_in_prompt(const encoder *e, token *placed)
{
    const range own = placed->origin;
    placed->sentence = -1;
    placed->is_fixed = true;
    for (int32_t i = 0; i < 2 && placed->sentence < 0; i++) {
        const range sentence = e->sentences[i];
        if (own.start < sentence.end && sentence.start < own.end && sentence.start < sentence.end) {
            placed->sentence = i;
            placed->is_fixed = !holds_only_spaces(e, own.start, sentence.start) ||
                               !holds_only_spaces(e, sentence.end, own.end);
        }
    }
}

static void add_prompt(encoder *e)
{
    const tokenizer_input *input = e->input;
    read_text(e, input->before);
    e->sentences[0] = read_text(e, input->text);
    read_text(e, input->second ? input->between : NULL);
    e->sentences[1] = read_text(e, input->second);
    read_text(e, input->after);
    add_input(e, 0);
    for (int64_t i = 0; i < e->parts->tokens.count; i++)
        place_in_prompt(e, &e->parts->tokens.items[i]);
}

/* The sentences are encoded apart, so the second also starts at character 0 for the steps. */
static void add_sentence(encoder *e, int32_t sentence, const char *text)
{
    characters *input = &e->parts->input;
    tokens *out = &e->parts->tokens;
    const int64_t first = out->count;
    const range place = read_text(e, text);
    for (int32_t at = place.start; at < place.end; at++)
        input->origins[at] = (range){at - place.start, at - place.start + 1};
    e->sentences[sentence] = (range){0, place.end - place.start};
    add_input(e, place.start);
    e->sentences[sentence] = place;
    for (int64_t i = first; i < out->count; i++) {
        token *each = &out->items[i];
        each->sentence = sentence;
        each->origin = (range){each->origin.start + place.start, each->origin.end + place.start};
    }
}

/* ---- Truncation ---- */

/* The longer sentence loses first; if both must, it keeps the odd piece. */
static void share_room(int64_t lengths[2], int64_t room)
{
    const int longer = lengths[0] <= lengths[1], shorter = !longer;
    if (lengths[0] + lengths[1] <= room)
        return;
    if (2 * lengths[shorter] > room)
        lengths[shorter] = room / 2;
    lengths[longer] = room - lengths[shorter];
}

static feint_status mark_cuts(const encoder *e, int64_t specials)
{
    const tokens *all = &e->parts->tokens;
    int64_t lengths[2] = {0}, fixed = specials;
    for (int64_t i = 0; i < all->count; i++)
        ++*(all->items[i].is_fixed ? &fixed : &lengths[all->items[i].sentence]);
    if (fixed + (lengths[0] + lengths[1] > 0) > e->input->longest)
        return feint_fail(
            e->parts->host, FEINT_BAD_INPUT,
            "the prompt and the special tokens take %lld pieces, which leaves none of "
            "the model's %lld for the text",
            (long long)fixed, (long long)e->input->longest);
    share_room(lengths, e->input->longest - fixed);
    for (int64_t i = 0; i < all->count; i++) {
        token *each = &all->items[e->parts->cuts_left ? all->count - 1 - i : i];
        each->is_cut = !each->is_fixed && lengths[each->sentence]-- <= 0;
    }
    return FEINT_OK;
}

/* ---- Pieces ---- */

static int32_t clamp(int32_t value, int32_t least, int32_t most)
{
    return value < least ? least : value > most ? most : value;
}

static feint_piece piece_of(const encoder *e, const token *from, int32_t segment, bool is_first)
{
    if (from->sentence < 0)
        return (feint_piece){from->id, segment, -1, 0, 0};
    const templates *form = &e->parts->templates;
    const range sentence = e->sentences[from->sentence];
    range own = from->origin;
    if (form->trims_offsets) {
        const bool is_prefix = (is_first || own.start == sentence.start) &&
                               form->keeps_prefix_space && from->leading_spaces == 1;
        own.start = clamp(own.start + (is_prefix ? 0 : from->leading_spaces), 0, own.end);
        if (own.end - sentence.start >= from->trailing_spaces)
            own.end = clamp(own.end - from->trailing_spaces, own.start, own.end);
    }
    own.start = clamp(own.start, sentence.start, sentence.end);
    own.end = clamp(own.end, own.start, sentence.end);
    const int32_t *bytes = e->parts->bytes_before;
    return (feint_piece){from->id, segment, from->sentence,
                         bytes[own.start] - bytes[sentence.start],
                         bytes[own.end] - bytes[sentence.start]};
}

/* In a prompt, the template's one text is all of the tokens. */
static void write_item(const encoder *e, template_item item, bool is_prompt)
{
    tokenizer *parts = e->parts;
    const int64_t first = parts->kept.count;
    if (item.sentence < 0 && !e->input->no_template)
        parts->kept.items[parts->kept.count++] = (feint_piece){item.id, item.segment, -1, 0, 0};
    for (int64_t i = 0; item.sentence >= 0 && i < parts->tokens.count; i++) {
        const token *each = &parts->tokens.items[i];
        piece_list *to = each->is_cut ? &parts->cut : &parts->kept;
        if (is_prompt || each->sentence == item.sentence) {
            const bool is_first = !each->is_cut && parts->kept.count == first;
            to->items[to->count++] = piece_of(e, each, item.segment, is_first);
        }
    }
}

feint_status tokenizer_encode(tokenizer *self, const tokenizer_input *input,
                              feint_encoded_text *encoding)
{
    encoder e = {.parts = self, .input = input};
    const bool is_prompt = input->before || input->between || input->after;
    const bool is_pair = input->second && !is_prompt;
    characters_clear(&self->input);
    self->tokens.count = self->kept.count = self->cut.count = 0;
    self->tokens.failure = NULL;
    if (is_prompt)
        add_prompt(&e);
    else
        add_sentence(&e, 0, input->text);
    if (is_pair)
        add_sentence(&e, 1, input->second);
    if (self->tokens.failure)
        return feint_fail(self->host,
                          strcmp(self->tokens.failure, NO_MEMORY) == 0 ? FEINT_FAILED
                                                                       : FEINT_BAD_INPUT,
                          "cannot tokenize a text: %s", self->tokens.failure);

    const template_form *form = is_pair ? &self->templates.pair : &self->templates.single;
    if (input->longest > 0)
        FEINT_TRY(mark_cuts(&e, input->no_template ? 0 : form->count - 1 - is_pair));
    if (!grow(self->kept.items, self->kept.capacity, self->tokens.count + form->count) ||
        !grow(self->cut.items, self->cut.capacity, self->tokens.count))
        return out_of_memory(self->host);
    for (int i = 0; i < form->count; i++)
        write_item(&e, form->items[i], is_prompt);
    encoding->pieces = self->kept.items;
    encoding->count = self->kept.count;
    encoding->cut = self->cut.items;
    encoding->cut_count = self->cut.count;
    return FEINT_OK;
}
