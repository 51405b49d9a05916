/* A language model as a classifier: the prompt that it gets, and what its reply says. */
#ifndef OUTSIDE_CHAT_H
#define OUTSIDE_CHAT_H

#include "protocol.h"

enum { MOST_ANSWERS = 20 }; /* as many as servers give log-probabilities for */

/* Starts zeroed. Free it even on failure. */
typedef struct chat {
    const feint_host *host;
    char *prompt;
    const char *const *answers;
    char *folded[MOST_ANSWERS]; /* the answers, as they are compared */
    int64_t count;
    bool wants_logprobs, has_warned_of_text, has_shown_other_reply;
} chat;

/* The answers end in NULL, and outlive the chat. */
feint_status chat_open(chat *opened, const feint_host *host, const char *prompt_path,
                       const char *const *answers);
void chat_close(chat *open);

/* Adds the prompt with the text in it. The sentences of a pair get a line each. */
void chat_write_prompt(const chat *of, buffer *to, const char *text, const char *second);

/* Reads a chat completion, and hands it over. */
feint_status chat_read_reply(chat *with, const reply *got);

#endif
