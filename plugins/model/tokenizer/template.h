/* The post-processor: the special pieces around one text or a pair, and their segment ids. */
#ifndef TOKENIZER_TEMPLATE_H
#define TOKENIZER_TEMPLATE_H

#include "tokenizer/reader.h"

enum { MOST_TEMPLATE_ITEMS = 16 };

typedef struct template_item {
    int32_t sentence; /* 0 or 1 for all of its pieces; -1 for the one piece `id` */
    int32_t id;
    int32_t segment;
} template_item;

typedef struct template_form {
    template_item items[MOST_TEMPLATE_ITEMS];
    int count;
} template_form;

typedef struct templates {
    template_form single, pair;
    bool trims_offsets;      /* a piece's offsets leave out its spaces */
    bool keeps_prefix_space; /* but for one at the start of the text */
} templates;

/* `stated` may be absent. Special pieces must have ids below `ids`. */
feint_status templates_read(templates *into, const reader *from, const json_t *stated, int64_t ids);

#endif
