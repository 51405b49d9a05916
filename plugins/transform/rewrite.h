/* What transforms share: a walk over every example, and a copy of one that may be changed. */
#ifndef TRANSFORM_REWRITE_H
#define TRANSFORM_REWRITE_H

#include <feint/transform.h>
#include <stdbool.h>

/* `example` points at the arrays, which hold its own words, marks and links. If it has no marks,
 * `example.marks` is NULL and `marks` is all zeros. */
typedef struct example_copy {
    feint_example example;
    const char **words;
    uint8_t *marks;
    feint_link *links;
    int64_t word_capacity, mark_capacity, link_capacity;
} example_copy;

/* Adds each example of `in` to `out`, after `edit` has changed a copy of it. */
feint_status rewrite(const feint_host *host, const feint_dataset *in, const feint_dataset *out,
                     feint_status (*edit)(void *self, example_copy *copy), void *self);

/* For a descriptor's `interfaces`. The transform must be reusable. */
#define TRANSFORM(function)                                                                        \
    FEINT_INTERFACES(FEINT_INTERFACE(                                                              \
        FEINT_TRANSFORM, (&(const feint_transform){.size = sizeof(feint_transform),                \
                                                   .apply = (function),                            \
                                                   .traits = FEINT_TRANSFORM_REUSABLE})))

#endif
