#include "tokenizer/template.h"

enum { MOST_SEGMENTS = 256 };

/* Anything else is out of every range. */
static int32_t number_of(const json_t *value)
{
    const json_int_t number = json_integer_value(value);
    return json_is_integer(value) && number >= 0 && number <= INT32_MAX ? (int32_t)number
                                                                        : INT32_MAX;
}

static feint_status add_item(template_form *to, const reader *from, template_item item)
{
    if (to->count == MOST_TEMPLATE_ITEMS)
        return refuse(from, "a template has more than %d items", MOST_TEMPLATE_ITEMS);
    to->items[to->count++] = item;
    return FEINT_OK;
}

static feint_status read_form(template_form *into, const reader *from, const json_t *items,
                              const json_t *specials)
{
    into->count = 0;
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *sentence = json_object_get(json_array_get(items, i), "Sequence");
        const json_t *item =
            sentence ? sentence : json_object_get(json_array_get(items, i), "SpecialToken");
        const char *name = text_member(item, "id", "");
        const int32_t segment = number_of(json_object_get(item, "type_id"));
        const json_t *ids = json_object_get(json_object_get(specials, name), "ids");
        if (sentence)
            FEINT_TRY(add_item(into, from, (template_item){strcmp(name, "B") == 0, 0, segment}));
        else if (!ids)
            return refuse(from, "the template's special token '%s' has no ids", name);
        for (size_t k = 0; !sentence && k < json_array_size(ids); k++)
            FEINT_TRY(add_item(into, from,
                               (template_item){-1, number_of(json_array_get(ids, k)), segment}));
    }
    return FEINT_OK;
}

/* [CLS] A [SEP] B [SEP], or RoBERTa's <s> A </s> </s> B </s> in one segment. */
static void read_fixed_forms(templates *into, const json_t *stated, bool is_roberta)
{
    const int32_t first = number_of(json_array_get(json_object_get(stated, "cls"), 1));
    const int32_t last = number_of(json_array_get(json_object_get(stated, "sep"), 1));
    into->pair = into->single = (template_form){{{-1, first, 0}, {0, 0, 0}, {-1, last, 0}}, 3};
    if (is_roberta)
        into->pair.items[into->pair.count++] = (template_item){-1, last, 0};
    into->pair.items[into->pair.count++] = (template_item){1, 0, !is_roberta};
    into->pair.items[into->pair.count++] = (template_item){-1, last, !is_roberta};
}

// NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth
static feint_status read_part(templates *into, const reader *from, const json_t *stated, int *forms)
{
    const bool is_roberta = has_type(stated, "RobertaProcessing");
    if (has_type(stated, "Sequence")) {
        const json_t *parts = json_object_get(stated, "processors");
        for (size_t i = 0; i < json_array_size(parts); i++)
            FEINT_TRY(read_part(into, from, json_array_get(parts, i), forms));
        return FEINT_OK;
    }
    if (is_roberta || has_type(stated, "ByteLevel")) {
        into->trims_offsets = flag_member(stated, "trim_offsets", true);
        into->keeps_prefix_space = flag_member(stated, "add_prefix_space", true);
        if (!is_roberta)
            return FEINT_OK;
    }
    if (++*forms > 1)
        return refuse_part(from, "second template", type_of(stated));
    if (is_roberta || has_type(stated, "BertProcessing")) {
        read_fixed_forms(into, stated, is_roberta);
        return FEINT_OK;
    }
    if (!has_type(stated, "TemplateProcessing"))
        return refuse_part(from, "post_processor", type_of(stated));
    const json_t *specials = json_object_get(stated, "special_tokens");
    FEINT_TRY(read_form(&into->single, from, json_object_get(stated, "single"), specials));
    return read_form(&into->pair, from, json_object_get(stated, "pair"), specials);
}

static feint_status check_form(const template_form *form, const reader *from, bool is_pair,
                               int64_t ids)
{
    const char *name = is_pair ? "pair" : "single";
    int uses[2] = {0};
    for (const template_item *item = form->items; item < form->items + form->count; item++) {
        if (item->id >= ids || item->segment >= MOST_SEGMENTS)
            return refuse(from, "the template '%s' has an id or a type_id out of range", name);
        if (item->sentence >= 0)
            uses[item->sentence]++;
    }
    if (uses[0] != 1 || uses[1] != is_pair)
        return refuse(from, "the template '%s' must hold each of its texts once", name);
    return FEINT_OK;
}

feint_status templates_read(templates *into, const reader *from, const json_t *stated, int64_t ids)
{
    int forms = 0;
    *into = (templates){.single = {{{0, 0, 0}}, 1}, .pair = {{{0, 0, 0}, {1, 0, 1}}, 2}};
    if (!is_absent(stated))
        FEINT_TRY(read_part(into, from, stated, &forms));
    FEINT_TRY(check_form(&into->single, from, false, ids));
    return check_form(&into->pair, from, true, ids);
}
