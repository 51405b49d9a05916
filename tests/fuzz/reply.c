/* What outside models send, and what they are given. The input's first byte chooses the reader. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "chat.h"
#include "fuzz.h"
#include "model/answers.h"
#include "support/argument.h"

#define SECRET "sk-0123456789"

typedef struct asker {
    feint_requests table; /* first, so that `take_answer` can cast to it */
    answer_store answers;
    bool is_answered;
} asker;

static void say(const feint_host *host, int32_t level, const char *message)
{
    (void)host;
    if (level == FEINT_ERROR)
        error_set("%s", message);
}

static feint_status read_text(const feint_host *host, const char *path, char **text,
                              int64_t *length)
{
    (void)host;
    text_file file;
    FEINT_TRY(text_read(path, &file));
    *text = file.text;
    *length = file.length;
    return FEINT_OK;
}

static void release_text(const feint_host *host, char *text)
{
    (void)host;
    free(text);
}

static const feint_host host = {
    .size = sizeof host, .say = say, .read_text = read_text, .release_text = release_text};

static const char *const answers[] = {"yes", "no", "no opinion", "1", "10", "übel", NULL};

static feint_status take_answer(const feint_requests *requests, int64_t index,
                                const feint_answer *answer)
{
    asker *a = (asker *)requests;
    require(index == 0 && !strstr(answer->quote, SECRET) && !strchr(answer->quote, '\n'));
    FEINT_TRY(answers_check(&a->answers, answer, 1));
    a->is_answered = true;
    return answers_add(&a->answers, (const char *const[]){"key"}, 1, answer);
}

static void fuzz_reply(const char *bytes, size_t length, bool is_chat)
{
    const feint_request request = {.size = sizeof request, .count = 1}, *items[] = {&request};
    names labels = {0};
    asker a = {.table = {.size = sizeof a.table, .count = 1, .items = items, .answer = take_answer},
               .answers = {.labels = &labels, .may_abstain = is_chat}};
    const reply got = {&host, &a.table, 0, "it", SECRET, bytes, (int64_t)length};
    char *path = fuzz_file("prompt", "{text}", strlen("{text}"));
    chat model = {.wants_logprobs = true};
    require(chat_open(&model, &host, path, answers) == FEINT_OK);
    const uint64_t errors = error_count();
    const feint_status status = is_chat ? chat_read_reply(&model, &got) : read_probabilities(&got);
    require(status == FEINT_OK ? a.is_answered : error_count() > errors);
    require(status == FEINT_OK || !strstr(error_message(), SECRET));
    chat_close(&model);
    answers_free(&a.answers);
    names_free(&labels);
    free(path);
}

static void fuzz_prompt(const char *path)
{
    chat model = {0};
    buffer message = {0};
    if (accepted(chat_open(&model, &host, path, answers))) {
        chat_write_prompt(&model, &message, "a {text} %s", NULL);
        require(strstr(buffer_text(&message), "a {text} %s"));
    }
    buffer_free(&message);
    chat_close(&model);
}

static void fuzz_kept_answers(const char *path)
{
    names labels = {0};
    answer_store kept = {.labels = &labels};
    if (accepted(answers_open_file(&kept, path)))
        require(kept.probabilities.count == kept.keys.list.count * labels.list.count);
    answers_free(&kept);
    names_free(&labels);
}

static void fuzz_argument(const char *bytes, size_t length)
{
    pool memory = {0};
    buffer list = {0};
    const char *argument = pool_text(&memory, bytes, length), *const * items;
    arguments_spell(&list, (const char *const[]){argument, NULL});
    require(split_list(buffer_text(&list), &memory, &items) == FEINT_OK && *items && !items[1]);
    char *item = pool_text(&memory, *items, strlen(*items));
    require(argument_read(item) && strcmp(item, argument) == 0);
    (void)argument_read(item);
    buffer_free(&list);
    pool_free(&memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const unsigned choice = take_byte(&bytes, &length) % 8;
    char *path = fuzz_file("input", bytes, length);
    if (choice < 2)
        fuzz_reply((const char *)bytes, length, choice == 1);
    else if (choice == 2)
        fuzz_prompt(path);
    else if (choice == 3)
        fuzz_kept_answers(path);
    else
        fuzz_argument((const char *)bytes, length);
    free(path);
    return 0;
}
