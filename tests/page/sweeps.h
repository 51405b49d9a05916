/* Made-up sweeps whose runs have folders, for the html reporter. */
#ifndef PAGE_SWEEPS_H
#define PAGE_SWEEPS_H

#include "support/toy_sweep.h"

/* Would end a script, a comment or an attribute, and is a slot of the template too. */
#define HOSTILE "</script><script>alert(1)</script><!--\"'><img src=x>&lt;{{script}}\\"

/* A sweep, and the settings of its runs. Starts zeroed. */
typedef struct page_sweep {
    toy_sweep toy;
    feint_named_text settings[TOY_MOST_RUNS][3];
} page_sweep;

/* Adds a finished run with a folder of its own and a log of 15 epochs, of which it kept the third.
 * Its settings are `lambda` and a `variant` of the model. */
feint_run *add_run(page_sweep *to, const char *const *points, const char *lambda,
                   const char *variant, double accuracy, double attention);

void save_in(const feint_run *run, const char *name, const char *text);
void save_audit(const feint_run *run, const char *verdict, const char *summary);

/* Twelve sentences of `words` words. The first word, `marked`, has `share` / h of the attention of
 * head h, and 80% of the explainer leave-one-out. The second counts against gradient-x-input. */
void save_sentences(const feint_run *run, const char *marked, int words, int heads, double share);

/* Three copies of "a b c", with `share` of the attention on the diagonal. */
void save_alignments(const feint_run *run, double share);

/* The shape of the paper's Table 3: 3 data sets, 2 models, 4 conditions and 5 seeds. The model
 * "bert" has 12 heads. */
void fill_table3(page_sweep *sweep);

/* `options` may be NULL. */
const char *page_of(page_sweep *sweep, const char *const *options);

/* Reading a page. The last two fail the test if the part is not there. */
int count_of(const char *text, const char *part);
const char *between(const char *text, const char *start, const char *end);
const char *section_of(const char *page, const char *id);

/* The folder "audit" of a real one-line audit of a toy program. The program relies on gender and on
 * "led". Religion is in few texts and age in none; "club" is inserted, and its groups have markup
 * for names.
 * The test is skipped without python3. */
const char *audit_a_program(void);

#endif
