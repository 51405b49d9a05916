#include "chat.h"

#include <unistd.h>

#include "support/buffer.h"

#define CHATML_USER "<|im_start|>user\n"
#define CHATML_END "<|im_end|>\n<|im_start|>assistant\n"
#define CHATML(name, system)                                                                       \
    {                                                                                              \
        name, "<|im_start|>system\n" system "<|im_end|>\n" CHATML_USER, CHATML_END, false,         \
            system "<|im_end|>"                                                                    \
    }

/* Only a template with a system message of its own has a sign: the others differ in small ways from
 * model to model, so the user must vouch for one. */
static const chat_format formats[] = {
    {"none", "", "", true, NULL},
    {"chatml", CHATML_USER, CHATML_END, false, NULL},
    CHATML("smollm2", "You are a helpful AI assistant named SmolLM, trained by Hugging Face"),
    CHATML("qwen2", "You are a helpful assistant."),
    CHATML("qwen2.5", "You are Qwen, created by Alibaba Cloud. You are a helpful assistant."),
    {"llama2", "[INST] ", " [/INST]", true, NULL},
    {"llama3", "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n",
     "<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n", false, NULL},
    {"mistral", "[INST] ", "[/INST]", true, NULL},
    {"zephyr", "<|user|>\n", "</s>\n<|assistant|>\n", false, NULL},
};

enum { FORMATS = sizeof formats / sizeof *formats };

/* One sign may end another, so the last that matches is taken. */
static const chat_format *known_by(const char *template)
{
    for (int i = FORMATS - 1; i >= 0 && template; i--)
        if (formats[i].sign && strstr(template, formats[i].sign))
            return &formats[i];
    return NULL;
}

/* Gives NULL for a template that is not known. */
static feint_status from_template(const transformer *model, const char *path,
                                  const chat_format **found)
{
    const json_t *stated = member(tokenizer_settings(model->tokenizer), "chat_template");
    *found = stated ? known_by(json_string_value(stated)) : &formats[0];
    if (access(path, F_OK) != 0)
        return FEINT_OK;
    char *text;
    int64_t length;
    FEINT_TRY(model->host->read_text(model->host, path, &text, &length));
    *found = known_by(text);
    model->host->release_text(model->host, text);
    return FEINT_OK;
}

feint_status chat_find(const transformer *model, const feint_folder *folder, int32_t choice,
                       const chat_format **found)
{
    const char *recorded = text_or(member(model->config, RECORD_KEY), "chat", "");
    for (int32_t i = 0; i < FORMATS; i++) {
        *found = &formats[i];
        if (choice == UNSET ? equal(recorded, formats[i].name) : choice == i)
            return FEINT_OK;
    }
    buffer path = {0};
    buffer_format(&path, "%s/" CHAT_TEMPLATE_FILE, folder->path);
    const feint_status status =
        path.failed ? out_of_memory(model->host) : from_template(model, path.bytes, found);
    buffer_free(&path);
    if (status != FEINT_OK || *found)
        return status;
    return feint_fail(
        model->host, FEINT_BAD_INPUT,
        "%s: its chat template is not recognised; set model.chat to one of " CHAT_CHOICES
        ". With none, you can spell the format out in the prompt",
        folder->path);
}
