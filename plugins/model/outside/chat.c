#include "chat.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "support/grow.h"
#include "support/prompt.h"

#define DECORATION " \t\r\n\"'`*_([" /* what models put before an answer */
#define CLOSING " \t\r\"'`*_)]"
#define STOPS "\n.,;:!"

/* The share of the answers' probability that may lie on tokens that begin several of them. */
#define MOST_AMBIGUOUS 0.01

enum { MOST_CANDIDATES = 100, NONE = -1, SEVERAL = -2 };

/* Without leading decoration, and in one case. For free(); NULL if memory ran out. */
static char *fold(const char *text)
{
    uint8_t *folded = NULL;
    utf8proc_map((const uint8_t *)text + strspn(text, DECORATION), 0, &folded,
                 UTF8PROC_NULLTERM | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
    return (char *)folded;
}

static feint_status add_answer(chat *to, const char *answer)
{
    if (to->count == MOST_ANSWERS)
        return feint_fail(to->host, FEINT_BAD_INPUT, "model.answers: the limit is %d answers",
                          MOST_ANSWERS);
    const char *folded = to->folded[to->count++] = fold(answer);
    if (!folded || !*folded)
        return feint_fail(to->host, FEINT_BAD_INPUT, "model.answers: '%s' is no word", answer);
    for (int64_t k = 0; k < to->count - 1; k++)
        if (strcmp(to->folded[k], folded) == 0)
            return feint_fail(to->host, FEINT_BAD_INPUT,
                              "model.answers: '%s' and '%s' are the same answer", to->answers[k],
                              answer);
    return FEINT_OK;
}

feint_status chat_open(chat *opened, const feint_host *host, const char *prompt_path,
                       const char *const *answers)
{
    opened->host = host;
    opened->answers = answers;
    for (; *answers; answers++)
        FEINT_TRY(add_answer(opened, *answers));
    if (opened->count < 2)
        return feint_fail(host, FEINT_BAD_INPUT,
                          "model.answers needs two answers or more, with commas between them");
    return prompt_read(host, prompt_path, &opened->prompt);
}

void chat_close(chat *open)
{
    if (open->prompt)
        open->host->release_text(open->host, open->prompt);
    for (int64_t k = 0; k < open->count; k++)
        free(open->folded[k]);
}

void chat_write_prompt(const chat *of, buffer *to, const char *text, const char *second)
{
    const char *rest = of->prompt;
    for (const char *at; (at = strstr(rest, PROMPT_PLACEHOLDER));
         rest = at + strlen(PROMPT_PLACEHOLDER)) {
        buffer_add(to, rest, at - rest);
        buffer_put(to, text);
        if (second)
            buffer_format(to, PROMPT_PAIR_SEPARATOR "%s", second);
    }
    buffer_put(to, rest);
}

/* "Yes, since ..." is an answer; "No idea" and "1.5" are not. */
static bool ends_answer(const char *rest)
{
    rest += strspn(rest, CLOSING);
    return !*rest || (strchr(STOPS, *rest) && !isdigit((unsigned char)rest[1])) || *rest == '\n' ||
           strncmp(rest, "。", strlen("。")) == 0;
}

/* The longest answer that a folded reply opens with, or NONE. */
static int64_t answer_of_text(const chat *with, const char *text)
{
    int64_t found = NONE;
    size_t longest = 0;
    for (int64_t k = 0; k < with->count; k++) {
        const size_t length = strlen(with->folded[k]);
        if (length > longest && strncmp(text, with->folded[k], length) == 0 &&
            ends_answer(text + length)) {
            found = k;
            longest = length;
        }
    }
    return found;
}

/* The answer that a folded token is or begins; else NONE or SEVERAL. The token "no" stands for that
 * answer beside "none", but not beside "no opinion", nor "1" beside "10". */
static int64_t answer_of_token(const chat *with, const char *token)
{
    const size_t length = strlen(token);
    const int64_t whole = answer_of_text(with, token);
    int64_t begun = NONE;
    for (int64_t k = 0; k < with->count && length > 0; k++) {
        if (k == whole || strncmp(with->folded[k], token, length) != 0)
            continue;
        if (whole != NONE && !isalpha((unsigned char)with->folded[k][length]))
            return SEVERAL;
        begun = begun == NONE ? k : SEVERAL;
    }
    return whole != NONE ? whole : begun;
}

/* One of the tokens that could stand at a place in the reply. */
typedef struct candidate {
    const char *token;
    double probability;
    bool is_decoration, is_whole; /* the latter: it is all of an answer */
    int64_t answer;
} candidate;

static feint_status read_candidate(const chat *with, const reply *got, const json_t *entry,
                                   candidate *read)
{
    *read = (candidate){.token = "", .answer = NONE};
    const char *token = json_string_value(json_object_get(entry, "token"));
    const json_t *logarithm = json_object_get(entry, "logprob"); /* null stands for -infinity */
    if (!token || !(json_is_null(logarithm) ||
                    (json_is_number(logarithm) && json_number_value(logarithm) < 1e-3)))
        return reply_refuse(got, "gives a log-probability that is none");
    char *folded = fold(token);
    if (!folded)
        return out_of_memory(got->host);
    *read =
        (candidate){token, json_is_null(logarithm) ? 0 : exp(json_number_value(logarithm)),
                    !*folded, answer_of_text(with, folded) != NONE, answer_of_token(with, folded)};
    free(folded);
    return FEINT_OK;
}

typedef struct weights {
    double of[MOST_ANSWERS], total, ambiguous;
} weights;

static void add_weight(weights *to, const candidate *added, double scale)
{
    const double weight = scale * added->probability;
    if (added->answer == SEVERAL)
        to->ambiguous += weight;
    if (added->answer >= 0) {
        to->of[added->answer] += weight;
        to->total += weight;
    }
}

/* A model that has the token "No" does not spell that answer with "N". */
static bool is_cut_short(const candidate *which, const candidate *all, size_t count)
{
    const size_t length = strlen(which->token);
    for (size_t i = 0; i < count && which->answer >= 0 && !which->is_whole; i++)
        if (all[i].answer == which->answer && strncmp(all[i].token, which->token, length) == 0 &&
            all[i].token[length])
            return true;
    return false;
}

/* Adds the candidates at one place, which the reply reaches with the probability `scale`. Two
 * tokens may be spelt alike, so the chosen one is added only if the list lacks it. */
static feint_status weigh_place(const chat *with, const reply *got, const json_t *place,
                                double scale, weights *into, candidate *chosen)
{
    const json_t *likeliest = json_object_get(place, "top_logprobs");
    candidate all[MOST_CANDIDATES];
    size_t count = 0;
    FEINT_TRY(read_candidate(with, got, place, chosen));
    for (; count < MOST_CANDIDATES && count < json_array_size(likeliest); count++)
        FEINT_TRY(read_candidate(with, got, json_array_get(likeliest, count), &all[count]));
    bool is_listed = false;
    for (size_t i = 0; i < count; i++) {
        const bool is_chosen = strcmp(all[i].token, chosen->token) == 0;
        is_listed |= is_chosen;
        if (is_chosen || !is_cut_short(&all[i], all, count))
            add_weight(into, &all[i], scale);
    }
    if (!is_listed)
        add_weight(into, chosen, scale);
    return FEINT_OK;
}

/* Follows the reply through its decoration, to the token that begins the answer `given`. */
static feint_status weigh_answers(const chat *with, const reply *got, const json_t *places,
                                  int64_t given, double *probabilities)
{
    weights found = {0};
    candidate chosen = {.token = "", .probability = 1, .is_decoration = true, .answer = NONE};
    double scale = 1;
    for (size_t i = 0; i < json_array_size(places) && chosen.is_decoration; i++) {
        scale *= chosen.probability;
        FEINT_TRY(weigh_place(with, got, json_array_get(places, i), scale, &found, &chosen));
    }
    if (chosen.answer == SEVERAL || found.ambiguous > MOST_AMBIGUOUS * found.total)
        return reply_refuse(got, "weighs a token that begins several answers; choose answers that "
                                 "begin differently, or set logprobs = false");
    if (chosen.answer != given || !(found.total > 0))
        return reply_refuse(got, "gives log-probabilities that are not those of its answer; set "
                                 "logprobs = false");
    for (int64_t k = 0; k < with->count; k++)
        probabilities[k] = found.of[k] / found.total;
    return FEINT_OK;
}

static feint_status read_choice(chat *with, const reply *got, const json_t *choice,
                                double *probabilities)
{
    const json_t *message = json_object_get(choice, "message"),
                 *content = json_object_get(message, "content"),
                 *places = json_object_get(json_object_get(choice, "logprobs"), "content");
    if (!json_is_object(message) || (content && !json_is_null(content) && !json_is_string(content)))
        return reply_refuse(got, "gives no chat completion");
    const char *text = json_is_string(content) ? json_string_value(content) : "";
    char *folded = fold(text);
    if (!folded)
        return out_of_memory(got->host);
    const int64_t given = answer_of_text(with, folded);
    free(folded);
    for (int64_t k = 0; k < with->count; k++)
        probabilities[k] = given == NONE ? NAN : (double)(k == given);

    if (given == NONE && !with->has_shown_other_reply)
        feint_warn(got->host, "a reply is none of the answers, and is left out; the first: %s",
                   quote_text(text, got->secret).text);
    with->has_shown_other_reply |= given == NONE;
    if (given == NONE || !with->wants_logprobs)
        return FEINT_OK;
    if (json_array_size(json_object_get(json_array_get(places, 0), "top_logprobs")) > 0)
        return weigh_answers(with, got, places, given, probabilities);
    if (!with->has_warned_of_text)
        feint_warn(got->host,
                   "%s gives no log-probabilities, so the reply's answer counts as 1, "
                   "and the others as 0",
                   got->sender);
    with->has_warned_of_text = true;
    return FEINT_OK;
}

feint_status chat_read_reply(chat *with, const reply *got)
{
    json_t *object;
    double probabilities[MOST_ANSWERS];
    FEINT_TRY(reply_parse(got, &object));
    const feint_status status = read_choice(
        with, got, json_array_get(json_object_get(object, "choices"), 0), probabilities);
    json_decref(object);
    FEINT_TRY(status);
    return reply_hand_over(got, with->answers, with->count, probabilities);
}
