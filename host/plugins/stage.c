#include "plugins/stage.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/names.h"
#include "base/text.h"

void context_warn(stage_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *warning = json_vsprintf(format, arguments);
    va_end(arguments);
    if (!warning)
        warning = json_string("a warning was not valid UTF-8");

    if (json_append_distinct(context->warnings, warning) && !context->quiet)
        tell("warning: %s", json_string_value(warning));
    json_decref(warning);
}

static void say(const feint_host *host, int32_t level, const char *message)
{
    stage *caller = (stage *)host;
    if (level == FEINT_ERROR)
        error_set("%s", message);
    else if (level == FEINT_WARNING)
        context_warn(caller->context, "%s", message);
    else if (!caller->context->quiet)
        tell("%s", message);
}

static feint_status read_text_as(const feint_host *host, const char *path, const char *encoding,
                                 uint32_t flags, char **text, int64_t *length)
{
    stage_context *context = ((stage *)host)->context;
    text_file file;
    FEINT_TRY(text_read_as(path, (text_options){encoding, flags}, &file));
    if (file.assumed_windows_1252)
        context_warn(context, ASSUMED_WINDOWS_1252, path);
    json_object_set_new(context->inputs, path, json_string(file.hash.hex));
    *text = file.text;
    *length = file.length;
    return FEINT_OK;
}

static feint_status read_text(const feint_host *host, const char *path, char **text,
                              int64_t *length)
{
    return read_text_as(host, path, NULL, 0, text, length);
}

/* The tasks of one call share its wait, so that several short ones show too. */
static void show_progress(const feint_host *host, const char *task, const char *unit, int64_t done,
                          int64_t total)
{
    stage *caller = (stage *)host;
    progress *bar = &caller->bar;
    if (caller->context->quiet)
        return;
    const bool is_first = !bar->label;
    if (is_first || strcmp(bar->label, task) != 0 || strcmp(bar->unit, unit) != 0) {
        const progress before = *bar;
        *bar = progress_begin(pool_text(&caller->memory, task, strlen(task)),
                              pool_text(&caller->memory, unit, strlen(unit)), total);
        bar->done_before = done;
        bar->drawn = before.drawn;
        bar->next_shown = is_first ? bar->next_shown : before.next_shown;
    }
    bar->total = total;
    progress_show(bar, done, NULL);
}

static void release_text(const feint_host *host, char *text)
{
    (void)host;
    free(text);
}

static feint_status store_option(stage *into, const feint_option *option, const setting *settings,
                                 int64_t count)
{
    const setting *given = NULL;
    for (int64_t i = 0; i < count && !given; i++)
        if (settings[i].option == option)
            given = &settings[i];
    setting fallback;
    if (!given) {
        FEINT_TRY(setting_parse(option, option->fallback, ".", &into->memory, &fallback));
        given = &fallback;
    }
    if (!given->text && option->flags & FEINT_OPTION_REQUIRED)
        return fail(FEINT_BAD_INPUT, "[%s] needs the key '%s'", into->section, option->name);
    memcpy((char *)into->self + option->offset, &given->value, option_field_size(option));
    return FEINT_OK;
}

static void free_stage(stage *open)
{
    pool_free(&open->memory);
    free(open->self);
    free(open);
}

feint_status stage_open(const plugin *from, const char *section, const setting *settings,
                        int64_t count, stage_context *context, stage **opened)
{
    const feint_plugin *about = from->about;
    stage *made = allocate(1, sizeof *made);
    *made = (stage){
        .host = {sizeof(feint_host), (uint32_t)MAX(context->threads, 1),
                 feint_random_key(context->seed, hash_text(section)), say, read_text, release_text,
                 read_text_as, show_progress},
        .plugin = from,
        .section = section,
        .context = context,
        .self = allocate(1, MAX(about->instance_size, sizeof(feint_host *))),
    };
    *(const feint_host **)made->self = &made->host;
    *opened = NULL;

    for (const feint_option *const *option = about->options; option && *option; option++) {
        if (store_option(made, *option, settings, count) != FEINT_OK) {
            free_stage(made);
            return FEINT_BAD_INPUT;
        }
    }
    const feint_status status = about->create ? CALL(made, about->create(made->self)) : FEINT_OK;
    if (status == FEINT_OK)
        *opened = made;
    else
        stage_close(made);
    return status;
}

/* Read by the handler of a crash. */
static const stage *volatile running;

const stage *stage_running(void)
{
    return running;
}

void stage_enter(stage *called)
{
    called->caller = running;
    called->errors_before = error_count();
    running = called;
}

feint_status stage_leave(stage *called, feint_status status)
{
    running = called->caller;
    progress_end(&called->bar);
    called->bar.label = NULL;
    if (status == FEINT_OK)
        return status;
    if (error_count() == called->errors_before)
        return fail(status == FEINT_BAD_INPUT ? status : FEINT_FAILED,
                    "the %s plugin '%s' " NO_REASON_GIVEN, called->plugin->about->kind,
                    called->plugin->about->name);
    return status;
}

void stage_close(stage *open)
{
    if (!open)
        return;
    if (open->plugin->about->destroy) {
        stage_enter(open);
        open->plugin->about->destroy(open->self);
        stage_leave(open, FEINT_OK);
    }
    free_stage(open);
}
