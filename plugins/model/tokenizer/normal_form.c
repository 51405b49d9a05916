/* Unicode's normal forms. utf8proc knows the characters; the algorithm is here because each
 * character must keep its origin. */
#include <utf8proc.h>

#include "tokenizer/steps.h"

enum {
    FIRST_DECOMPOSABLE = 0xA0,
    FIRST_COMBINING = 0x300,
    LONGEST_DECOMPOSITION = 18,
};

static int combining_class(uint32_t code)
{
    return code < FIRST_COMBINING ? 0 : utf8proc_get_property((int32_t)code)->combining_class;
}

/* Adds a character, behind the marks that sort before it. */
static void add_in_order(step *self, edit added, characters *out)
{
    step_edit(self, added, out);
    const int own = combining_class(added.code);
    for (int64_t at = self->edit_count - 1;
         own > 0 && at > 0 && combining_class(self->edits[at - 1].code) > own; at--) {
        self->edits[at] = self->edits[at - 1];
        self->edits[at - 1] = added;
    }
}

static void decompose(step *self, uint32_t code, characters *out)
{
    int32_t parts[LONGEST_DECOMPOSITION];
    utf8proc_ssize_t count = 1;
    parts[0] = (int32_t)code;
    if (code >= FIRST_DECOMPOSABLE)
        count = utf8proc_decompose_char(
            (int32_t)code, parts, LONGEST_DECOMPOSITION,
            UTF8PROC_DECOMPOSE | (self->compatible ? UTF8PROC_COMPAT : 0), NULL);
    for (utf8proc_ssize_t part = 0; part < count && part < LONGEST_DECOMPOSITION; part++)
        add_in_order(self, (edit){(uint32_t)parts[part], part > 0}, out);
}

/* Joins `next` to `starter`, if they make one character. */
static bool absorb(edit *starter, edit next)
{
    int32_t pair[] = {(int32_t)starter->code, (int32_t)next.code};
    if (next.code < FIRST_COMBINING ||
        utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE) != 1 ||
        pair[0] == (int32_t)starter->code) /* utf8proc swallows U+11A7 after a syllable */
        return false;
    *starter = (edit){(uint32_t)pair[0], starter->change + next.change - 1};
    return true;
}

static void compose(step *self)
{
    int64_t kept = 0, starter = -1;
    for (int64_t at = 0; at < self->edit_count; at++) {
        const edit next = self->edits[at];
        const int own = combining_class(next.code);
        const bool reaches = starter >= 0 && (starter == kept - 1 ||
                                              combining_class(self->edits[kept - 1].code) < own);
        if (reaches && absorb(&self->edits[starter], next))
            continue;
        if (own == 0)
            starter = kept;
        self->edits[kept++] = next;
    }
    self->edit_count = kept;
}

void step_normal_form(step *self, slice word, characters *out)
{
    for (int32_t at = 0; at < word.count; at++)
        decompose(self, word.codes[at], out);
    if (self->composed)
        compose(self);
    step_apply_edits(self, word, out);
}
