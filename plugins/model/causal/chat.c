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

feint_status chat_read_template(const feint_host *host, const feint_folder *folder, char **template)
{
    buffer path = {0};
    int64_t length;
    buffer_format(&path, "%s/" CHAT_TEMPLATE_FILE, folder->path);
    feint_status status = path.failed ? out_of_memory(host) : FEINT_OK;
    if (status == FEINT_OK && access(path.bytes, F_OK) == 0)
        status = host->read_text(host, path.bytes, template, &length);
    buffer_free(&path);
    return status;
}

feint_status chat_find(const transformer *model, const feint_folder *folder, const char *template,
                       int32_t choice, const chat_format **found)
{
    const char *recorded = text_or(member(model->config, RECORD_KEY), "chat", "");
    for (int32_t i = 0; i < FORMATS; i++) {
        *found = &formats[i];
        if (choice == UNSET ? equal(recorded, formats[i].name) : choice == i)
            return FEINT_OK;
    }
    const json_t *stated = member(tokenizer_settings(model->tokenizer), "chat_template");
    *found = template || stated ? known_by(template ? template : json_string_value(stated))
                                : &formats[0];
    if (*found)
        return FEINT_OK;
    return feint_fail(
        model->host, FEINT_BAD_INPUT,
        "%s: its chat template is not recognised; set model.chat to one of " CHAT_CHOICES
        ". With none, you can spell the format out in the prompt",
        folder->path);
}
