/* The normalisers of tokenizer.json, as steps. */
#include <utf8proc.h>

#include "tokenizer/steps.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD, DOTTED_CAPITAL_I = 0x130, COMBINING_DOT = 0x307 };

static bool is_control(uint32_t code)
{
    if (code < 0x7F)
        return code < ' ' && code != '\t' && code != '\n' && code != '\r';
    const utf8proc_category_t category = utf8proc_category((int32_t)code);
    return code == REPLACEMENT_CHARACTER || category == UTF8PROC_CATEGORY_CC ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

static bool is_accent(uint32_t code)
{
    return code >= 0x80 && utf8proc_category((int32_t)code) == UTF8PROC_CATEGORY_MN;
}

static bool is_mark(uint32_t code)
{
    const utf8proc_category_t category = utf8proc_category((int32_t)code);
    return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

static bool is_ideograph(uint32_t code)
{
    static const uint32_t blocks[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                         {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                         {0x2F800, 0x2FA1F}};
    for (size_t block = 0; block < sizeof blocks / sizeof *blocks && code >= blocks[block][0];
         block++)
        if (code <= blocks[block][1])
            return true;
    return false;
}

static void isolate_ideographs(step *self, slice word, characters *out)
{
    (void)self;
    for (int32_t at = 0; at < word.count; at++) {
        const bool alone = is_ideograph(word.codes[at]);
        if (alone)
            characters_add(out, ' ', word.origins[at]);
        characters_add(out, word.codes[at], word.origins[at]);
        if (alone)
            characters_add(out, ' ', word.origins[at]);
    }
}

static void lower(step *self, slice word, characters *out)
{
    (void)self;
    for (int32_t at = 0; at < word.count; at++) {
        characters_add(out, utf8proc_tolower((int32_t)word.codes[at]), word.origins[at]);
        if (word.codes[at] == DOTTED_CAPITAL_I) /* the one letter that lower-cases to two */
            characters_add(out, COMBINING_DOT, word.origins[at]);
    }
}

static void strip(step *self, slice word, characters *out)
{
    int32_t start = 0, end = word.count;
    while (self->left && start < end && is_space(word.codes[start]))
        start++;
    while (self->right && start < end && is_space(word.codes[end - 1]))
        end--;
    characters_copy(out, slice_part(word, start, end));
}

static feint_status replace_class(steps *into, const reader *from, bool (*in_class)(uint32_t),
                                  const char *replacement)
{
    return steps_add(into, from, (step){.apply = step_replace, .pattern.in_class = in_class},
                     replacement);
}

static feint_status read_bert(steps *into, const reader *from, const json_t *stated)
{
    const bool lower_case = flag_member(stated, "lowercase", true);
    if (flag_member(stated, "clean_text", true)) {
        FEINT_TRY(replace_class(into, from, is_control, ""));
        FEINT_TRY(replace_class(into, from, is_space, " "));
    }
    if (flag_member(stated, "handle_chinese_chars", true))
        FEINT_TRY(steps_add(into, from, (step){.apply = isolate_ideographs}, NULL));
    if (flag_member(stated, "strip_accents", lower_case)) {
        FEINT_TRY(steps_add(into, from, (step){.apply = step_normal_form}, NULL));
        FEINT_TRY(replace_class(into, from, is_accent, ""));
    }
    return lower_case ? steps_add(into, from, (step){.apply = lower}, NULL) : FEINT_OK;
}

static feint_status read_replace(steps *into, const reader *from, const json_t *stated)
{
    FEINT_TRY(
        steps_add(into, from, (step){.apply = step_replace}, text_member(stated, "content", "")));
    return pattern_read(&into->items[into->count - 1].pattern, from,
                        json_object_get(stated, "pattern"));
}

// NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth
feint_status normaliser_read(steps *into, const reader *from, const json_t *stated)
{
    static const struct {
        const char *type;
        step step;
    } simple[] = {
        {"NFD", {.apply = step_normal_form}},
        {"NFC", {.apply = step_normal_form, .composed = true}},
        {"NFKD", {.apply = step_normal_form, .compatible = true}},
        {"NFKC", {.apply = step_normal_form, .compatible = true, .composed = true}},
        {"Lowercase", {.apply = lower}},
        {"StripAccents", {.apply = step_replace, .pattern.in_class = is_mark}},
        {"Prepend", {.apply = step_prefix}},
    };
    if (is_absent(stated))
        return FEINT_OK;
    for (size_t i = 0; i < sizeof simple / sizeof *simple; i++)
        if (has_type(stated, simple[i].type))
            return steps_add(into, from, simple[i].step, text_member(stated, "prepend", ""));
    if (has_type(stated, "BertNormalizer"))
        return read_bert(into, from, stated);
    if (has_type(stated, "Replace"))
        return read_replace(into, from, stated);
    if (has_type(stated, "Precompiled"))
        return character_map_add(into, from, text_member(stated, "precompiled_charsmap", ""));
    if (has_type(stated, "Strip"))
        return steps_add(into, from,
                         (step){.apply = strip,
                                .left = flag_member(stated, "strip_left", true),
                                .right = flag_member(stated, "strip_right", true)},
                         NULL);
    if (!has_type(stated, "Sequence"))
        return refuse_part(from, "normalizer", type_of(stated));
    const json_t *parts = json_object_get(stated, "normalizers");
    for (size_t i = 0; i < json_array_size(parts); i++)
        FEINT_TRY(normaliser_read(into, from, json_array_get(parts, i)));
    return FEINT_OK;
}
