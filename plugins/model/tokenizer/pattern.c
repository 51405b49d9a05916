#include "tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 32
#include <pcre2.h>

#include "support/buffer.h"

static feint_status compile(pattern *made, const reader *from, const char *source, uint32_t options)
{
    characters wide = {0};
    characters_read(&wide, source);
    characters_add(&wide, 0, (range){0});
    int error = PCRE2_ERROR_HEAP_FAILED;
    PCRE2_SIZE place = 0;
    if (!wide.failure)
        made->code = pcre2_compile(wide.codes, PCRE2_ZERO_TERMINATED, options | PCRE2_UTF, &error,
                                   &place, NULL);
    characters_free(&wide);
    if (!made->code) {
        PCRE2_UCHAR message[128] = {0};
        char reason[sizeof message / sizeof *message];
        (void)pcre2_get_error_message(error, message, sizeof reason);
        for (size_t i = 0; i < sizeof reason; i++)
            reason[i] = (char)message[i];
        return refuse(from, "%s, in the pattern %s", reason, source);
    }
    (void)pcre2_jit_compile(made->code, PCRE2_JIT_COMPLETE); /* only for speed */
    made->match = pcre2_match_data_create(1, NULL);
    return made->match ? FEINT_OK : out_of_memory(from->host);
}

feint_status pattern_literal(pattern *made, const reader *from, const char *text)
{
    return compile(made, from, text, PCRE2_LITERAL);
}

/* Writes a pattern for PCRE2, whose own \s takes in U+180E. Returns NULL, or the first two
 * characters that mean something else there. */
static const char *translate(const char *source, buffer *into)
{
    bool in_class = false;
    for (const char *at = source; *at; at++) {
        if (at[0] == '\\' && at[1]) {
            if (strchr("bBhHvVwWQ", at[1]))
                return at;
            if (at[1] == 's' || at[1] == 'S')
                buffer_put(into, at[1] == 's' ? "\\p{White_Space}" : "\\P{White_Space}");
            else
                buffer_add(into, at, 2);
            at++;
            continue;
        }
        const bool repeats_a_count =
            at > source && strchr("0123456789,", at[-1]) && strncmp(at, "}+", 2) == 0;
        if (in_class ? *at == '[' || strncmp(at, "&&", 2) == 0
                     : repeats_a_count || strncmp(at, "{,", 2) == 0 || strncmp(at, "?m", 2) == 0)
            return at;
        in_class = *at == '[' || (in_class && *at != ']');
        buffer_add(into, at, 1);
    }
    return NULL;
}

feint_status pattern_regex(pattern *made, const reader *from, const char *source)
{
    buffer translated = {0};
    const char *foreign = translate(source, &translated);
    feint_status status;
    if (foreign)
        status = refuse(from, "'%.*s' is not supported in the pattern %s",
                        foreign[1] & 0x80 ? 1 : 2, foreign, source);
    else if (translated.failed)
        status = out_of_memory(from->host);
    else
        status = compile(made, from, buffer_text(&translated), PCRE2_UCP | PCRE2_MULTILINE);
    buffer_free(&translated);
    return status;
}

feint_status pattern_read(pattern *made, const reader *from, const json_t *stated)
{
    const char *literal = text_member(stated, "String", "");
    const char *regex = text_member(stated, "Regex", "");
    if (!*literal && !*regex)
        return refuse(from, "a pattern needs a %s", "String or a Regex");
    return *literal ? pattern_literal(made, from, literal) : pattern_regex(made, from, regex);
}

static bool next_in_class(const pattern *wanted, slice in, int32_t at, range *match)
{
    while (at < in.count && !wanted->in_class(in.codes[at]))
        at++;
    *match = (range){at, at + 1};
    return at < in.count;
}

bool pattern_next(const pattern *wanted, slice in, range *match, const char **failure)
{
    const int32_t last_end = match->end, first = last_end < 0 ? 0 : last_end;
    if (wanted->in_class)
        return next_in_class(wanted, in, first, match);
    for (int32_t at = first; at <= in.count; at++) {
        const int found = pcre2_match(wanted->code, in.codes, in.count, at, PCRE2_NO_UTF_CHECK,
                                      wanted->match, NULL);
        if (found < 0) {
            if (found != PCRE2_ERROR_NOMATCH)
                *failure = "one of the tokenizer's patterns takes too much work on it";
            return false;
        }
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(wanted->match);
        *match = (range){(int32_t)ends[0], (int32_t)ends[1]};
        if (match->end > last_end) /* else it is empty, and touches the one before */
            return true;
    }
    return false;
}

void pattern_free(pattern *freed)
{
    pcre2_match_data_free(freed->match);
    pcre2_code_free(freed->code);
}
