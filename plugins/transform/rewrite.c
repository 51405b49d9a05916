#include "rewrite.h"

#include <stdlib.h>

#include "support/grow.h"

static feint_status copy_example(const feint_host *host, example_copy *copy,
                                 const feint_example *from)
{
    if (!grow(copy->words, copy->word_capacity, from->word_count) ||
        !grow(copy->marks, copy->mark_capacity, from->word_count) ||
        !grow(copy->links, copy->link_capacity, from->link_count))
        return out_of_memory(host);
    for (int64_t i = 0; i < from->word_count; i++) {
        copy->words[i] = from->words[i];
        copy->marks[i] = from->marks && from->marks[i];
    }
    for (int64_t i = 0; i < from->link_count; i++)
        copy->links[i] = from->links[i];

    copy->example = *from;
    copy->example.size = sizeof copy->example;
    copy->example.words = copy->words;
    copy->example.marks = from->marks ? copy->marks : NULL;
    copy->example.links = from->links ? copy->links : NULL;
    return FEINT_OK;
}

feint_status rewrite(const feint_host *host, const feint_dataset *in, const feint_dataset *out,
                     feint_status (*edit)(void *self, example_copy *copy), void *self)
{
    example_copy copy = {0};
    feint_status status = FEINT_OK;
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; status == FEINT_OK && i < in->count(in, split); i++) {
            status = copy_example(host, &copy, in->get(in, split, i));
            if (status == FEINT_OK)
                status = edit(self, &copy);
            if (status == FEINT_OK)
                status = out->add(out, split, &copy.example);
        }
    }
    free(copy.words);
    free(copy.marks);
    free(copy.links);
    return status;
}
