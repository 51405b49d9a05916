/* The pre-tokenizers of tokenizer.json, as steps. */
#include <utf8proc.h>

#include "support/letters.h"
#include "tokenizer/steps.h"

#define GPT2_WORDS                                                                                 \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
#define IN_WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"
#define WORDS_AND_SYMBOLS "[" IN_WORD "]+|[^" IN_WORD "\\s]+"

/* ASCII's symbols count as punctuation, but no others. */
static bool is_bert_punctuation(uint32_t code)
{
    const bool is_visible_ascii = code > ' ' && code <= '~';
    return is_visible_ascii ? !is_alphanumeric((int32_t)code) : is_punctuation((int32_t)code);
}

static bool is_numeric(uint32_t code)
{
    const utf8proc_category_t category = utf8proc_category((int32_t)code);
    return category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO;
}

static bool joins(split_behaviour behaviour, bool after_match, bool is_match)
{
    return (behaviour == MERGED_WITH_PREVIOUS && is_match && !after_match) ||
           (behaviour == MERGED_WITH_NEXT && after_match && !is_match) ||
           (behaviour == CONTIGUOUS && is_match == after_match);
}

/* Adds a match, or the text between two. */
static void add_part(const step *self, slice part, bool is_match, bool *after_match,
                     characters *out)
{
    is_match ^= self->inverted;
    if (!joins(self->behaviour, *after_match, is_match))
        characters_end_word(out);
    if (!is_match || self->behaviour != REMOVED)
        characters_copy(out, part);
    *after_match = is_match;
}

static void split(step *self, slice word, characters *out)
{
    int32_t done = 0;
    bool after_match = false;
    for (range match = BEFORE_MATCHES; pattern_next(&self->pattern, word, &match, &out->failure);
         done = match.end) {
        if (done < match.start)
            add_part(self, slice_part(word, done, match.start), false, &after_match, out);
        add_part(self, slice_part(word, match.start, match.end), true, &after_match, out);
    }
    if (done < word.count)
        add_part(self, slice_part(word, done, word.count), false, &after_match, out);
}

/* GPT-2's alphabet: a visible Latin-1 byte is itself, and the rest are numbered from U+0100. */
static uint32_t character_of_byte(uint32_t byte)
{
    if (byte <= ' ')
        return 0x100 + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121 + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}

static void spell_bytes(step *self, slice word, characters *out)
{
    (void)self;
    for (int32_t at = 0; at < word.count; at++) {
        uint8_t bytes[4];
        const utf8proc_ssize_t count = utf8proc_encode_char((int32_t)word.codes[at], bytes);
        for (utf8proc_ssize_t i = 0; i < count; i++)
            characters_add(out, character_of_byte(bytes[i]), word.origins[at]);
    }
}

static feint_status split_at(steps *into, const reader *from, bool (*in_class)(uint32_t),
                             split_behaviour behaviour)
{
    return steps_add(into, from,
                     (step){.apply = split, .pattern.in_class = in_class, .behaviour = behaviour},
                     NULL);
}

static step *last_step(steps *of)
{
    return &of->items[of->count - 1];
}

static feint_status read_behaviour(step *into, const reader *from, const json_t *stated)
{
    static const char *const names[] = {"Removed", "Isolated", "MergedWithPrevious",
                                        "MergedWithNext", "Contiguous"};
    const char *name = text_member(stated, "behavior", names[ISOLATED]);
    for (into->behaviour = REMOVED; into->behaviour <= CONTIGUOUS; into->behaviour++)
        if (strcmp(name, names[into->behaviour]) == 0)
            return FEINT_OK;
    return refuse_part(from, "behavior", name);
}

static feint_status read_split(steps *into, const reader *from, const json_t *stated)
{
    FEINT_TRY(split_at(into, from, NULL, ISOLATED));
    last_step(into)->inverted = flag_member(stated, "invert", false);
    FEINT_TRY(read_behaviour(last_step(into), from, stated));
    return pattern_read(&last_step(into)->pattern, from, json_object_get(stated, "pattern"));
}

static feint_status read_byte_level(steps *into, const reader *from, const json_t *stated)
{
    if (flag_member(stated, "add_prefix_space", true))
        FEINT_TRY(steps_add(into, from, (step){.apply = step_prefix, .unless_present = true}, " "));
    if (flag_member(stated, "use_regex", true)) {
        FEINT_TRY(split_at(into, from, NULL, ISOLATED));
        FEINT_TRY(pattern_regex(&last_step(into)->pattern, from, GPT2_WORDS));
    }
    return steps_add(into, from, (step){.apply = spell_bytes}, NULL);
}

static feint_status read_metaspace(steps *into, const reader *from, const json_t *stated)
{
    const char *space = text_member(stated, "replacement", "\u2581");
    const char *scheme =
        text_member(stated, "prepend_scheme",
                    flag_member(stated, "add_prefix_space", true) ? "always" : "never");
    const step prefix = {.apply = step_prefix,
                         .unless_present = true,
                         .only_at_start = strcmp(scheme, "first") == 0};

    FEINT_TRY(steps_add(into, from, (step){.apply = step_replace}, space));
    FEINT_TRY(pattern_literal(&last_step(into)->pattern, from, " "));
    if (prefix.only_at_start || strcmp(scheme, "always") == 0)
        FEINT_TRY(steps_add(into, from, prefix, space));
    else if (strcmp(scheme, "never") != 0)
        return refuse_part(from, "prepend_scheme", scheme);
    if (!flag_member(stated, "split", true))
        return FEINT_OK;
    FEINT_TRY(split_at(into, from, NULL, MERGED_WITH_NEXT));
    return pattern_literal(&last_step(into)->pattern, from, space);
}

// NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth
feint_status pre_tokenizer_read(steps *into, const reader *from, const json_t *stated)
{
    if (is_absent(stated))
        return FEINT_OK;
    if (has_type(stated, "ByteLevel"))
        return read_byte_level(into, from, stated);
    if (has_type(stated, "Metaspace"))
        return read_metaspace(into, from, stated);
    if (has_type(stated, "Split"))
        return read_split(into, from, stated);
    if (has_type(stated, "WhitespaceSplit"))
        return split_at(into, from, is_space, REMOVED);
    if (has_type(stated, "Digits"))
        return split_at(into, from, is_numeric,
                        flag_member(stated, "individual_digits", false) ? ISOLATED : CONTIGUOUS);
    if (has_type(stated, "BertPreTokenizer")) {
        FEINT_TRY(split_at(into, from, is_space, REMOVED));
        return split_at(into, from, is_bert_punctuation, ISOLATED);
    }
    if (has_type(stated, "Punctuation")) {
        FEINT_TRY(split_at(into, from, is_bert_punctuation, ISOLATED));
        return read_behaviour(last_step(into), from, stated);
    }
    if (has_type(stated, "Whitespace")) {
        FEINT_TRY(split_at(into, from, NULL, REMOVED));
        last_step(into)->inverted = true;
        return pattern_regex(&last_step(into)->pattern, from, WORDS_AND_SYMBOLS);
    }
    if (!has_type(stated, "Sequence"))
        return refuse_part(from, "pre_tokenizer", type_of(stated));
    const json_t *parts = json_object_get(stated, "pretokenizers");
    for (size_t i = 0; i < json_array_size(parts); i++)
        FEINT_TRY(pre_tokenizer_read(into, from, json_array_get(parts, i)));
    return FEINT_OK;
}
