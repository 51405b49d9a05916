/* The negative baseline for any marks: the marked words are deleted. */
#include <stdlib.h>

#include "rewrite.h"
#include "support/grow.h"

struct remove {
    const feint_host *host;

    int32_t *new_places; /* of the words of the current example; -1 for those that go */
    int64_t capacity;
    bool saw_marks;
};

static feint_status remove_marked(void *self, example_copy *copy)
{
    struct remove *remover = self;
    feint_example *example = &copy->example;
    if (!grow(remover->new_places, remover->capacity, example->word_count))
        return out_of_memory(remover->host);
    remover->saw_marks |= example->marks != NULL;

    int32_t kept = 0;
    for (int32_t i = example->second_text_start - 1; i >= 0; i--)
        example->second_text_start -= copy->marks[i];
    for (int64_t i = 0; i < example->word_count; i++) {
        remover->new_places[i] = copy->marks[i] ? -1 : kept;
        if (!copy->marks[i])
            copy->words[kept++] = copy->words[i];
        copy->marks[i] = 0;
    }
    example->word_count = kept;

    kept = 0;
    for (int64_t i = 0; i < example->link_count; i++) {
        const feint_link link = {remover->new_places[copy->links[i].source], copy->links[i].target};
        if (link.source >= 0)
            copy->links[kept++] = link;
    }
    example->link_count = kept;
    return FEINT_OK;
}

static feint_status apply(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags)
{
    struct remove *remover = self;
    FEINT_TRY(rewrite(remover->host, in, out, remove_marked, remover));
    if (!remover->saw_marks && !(flags & FEINT_TRANSFORM_PREDICTING))
        return feint_fail(remover->host, FEINT_BAD_INPUT,
                          "the data has no marked words to remove; put mark-words before remove");
    return FEINT_OK;
}

static void destroy(void *self)
{
    free(((struct remove *)self)->new_places);
}

static const feint_plugin remove_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MARKS,
    .instance_size = sizeof(struct remove),
    .kind = "transform",
    .name = "remove",
    .summary = "Deletes the marked words.",
    .interfaces = TRANSFORM(apply),
    .destroy = destroy,
};

FEINT_LIBRARY(&remove_plugin);
