/* Explanations as one page that needs no other file: pages/explain.html, with them as its data. */
#ifndef EXPLAIN_PAGE_H
#define EXPLAIN_PAGE_H

#include "base/files.h"
#include "base/json.h"

enum { PAGE_EXAMPLES = 1000, PAGE_MEGABYTES = 100 };

typedef struct page {
    temp_file file;
    int64_t bytes;
} page;

/* Refuses more examples than a page takes. */
feint_status page_check_size(int64_t examples);

/* On failure there is nothing to end. */
feint_status page_begin(const char *path, page *begun);

/* An `explanation_sink` for a page. */
feint_status page_add(void *to, const json_t *explanation);

/* Puts the file in its place if `status` is FEINT_OK, and else leaves any old one. `about` has what
 * the heading shows: "model", "data", "epoch", "explainers" and "warnings". */
feint_status page_end(page *open, const json_t *about, feint_status status);

#endif
