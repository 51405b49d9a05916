#include "encoding.h"

#include "base/json.h"
#include "support/harness.h"

const feint_host *plain_host(void)
{
    static const stage *lender;
    if (!lender)
        lender = open_stage("optimizer", "adam", NULL);
    return &lender->host;
}

tokenizer_input input_from_json(const json_t *object)
{
    return (tokenizer_input){
        .text = json_text_at(object, "text"),
        .second = json_text_at(object, "second"),
        .no_template = json_is_true(json_object_get(object, "no_template")),
        .plain_text = json_is_true(json_object_get(object, "plain_text")),
        .longest = json_integer_value(json_object_get(object, "longest")),
    };
}

json_t *pieces_as_json(const feint_encoded_text *encoding)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < encoding->count; i++) {
        const feint_piece *each = &encoding->pieces[i];
        json_array_append_new(list, json_pack("[iiiii]", each->id, each->segment, each->sentence,
                                              each->start, each->end));
    }
    return list;
}
