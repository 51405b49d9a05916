#include "pipeline/resolve.h"

#include <feint/pretrained.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "pipeline/batch_keys.h"
#include "pipeline/ini.h"
#include "pipeline/section.h"

typedef struct resolver {
    const outline *stated;
    const statements *active;
    ini_entries defaults; /* the model's, with keys "section.key" */
    pool *memory;         /* the run's */
    pool scratch;
} resolver;

static feint_status located(feint_status status, const char *where)
{
    return status == FEINT_OK ? FEINT_OK : fail(status, "%s: %s", where, error_message());
}

/* A path that a statement gives, as it is meant now: the file that says `saved_in` may have moved
 * together with what it names. */
static const char *follow_move(resolver *state, const statement *given, const char *path)
{
    for (int64_t i = 0; i < state->active->count && path[0] == '/'; i++) {
        const statement *each = state->active->items[i];
        if (each->from.layer != given->from.layer || !each->plain ||
            strcmp(each->key, "saved_in") != 0 || strcmp(each->heading->name, "pipeline") != 0)
            continue;
        char *is_in = path_absolute(each->from.folder);
        char *moved = path_follow_move(path, each->plain, is_in);
        path = pool_text(&state->scratch, moved, strlen(moved));
        free(moved);
        free(is_in);
        break;
    }
    return path;
}

/* The same for "LIBRARY" or "LIBRARY:NAME". */
static const char *follow_library(resolver *state, const statement *given)
{
    const char *text = given->plain, *colon = strrchr(path_name(text), ':');
    const size_t length = colon ? (size_t)(colon - text) : strlen(text);
    return pool_format(&state->scratch, "%s%s",
                       follow_move(state, given, pool_text(&state->scratch, text, length)),
                       text + length);
}

/* The key, if the default is one for this section. */
static const char *default_key(const ini_entry *line, const heading *about)
{
    const size_t length = strlen(about->name);
    const bool matches = line->key && *line->value &&
                         strncmp(line->key, about->name, length) == 0 && line->key[length] == '.';
    return matches ? line->key + length + 1 : NULL;
}

/* The plugin of a section that states none; NULL if it must. */
static const char *implied_plugin(const resolver *state, const heading *about)
{
    for (int64_t i = 0; i < state->defaults.count; i++) {
        const char *key = default_key(&state->defaults.items[i], about);
        if (key && strcmp(key, "plugin") == 0)
            return state->defaults.items[i].value;
    }
    return about->label ? about->label : about->kind->default_plugin;
}

/* `given` may be NULL. */
static feint_status find_plugin(resolver *state, const heading *about, const statement *given,
                                const plugin **found)
{
    const char *kind = about->kind->name;
    if (given && given->plain) {
        const char *name = strchr(given->plain, '/') ? follow_library(state, given)
                                                     : lower_copy(given->plain, &state->scratch);
        return located(registry_find(kind, name, given->from.folder, found), given->from.where);
    }
    const char *name = implied_plugin(state, about);
    if (!name)
        return fail(FEINT_BAD_INPUT, "%s: [%s] needs 'plugin = NAME'; `feint plugins` lists them",
                    about->where, about->name);
    return located(registry_find(kind, name, ".", found), about->where);
}

/* Whether the plugin has the key. A named plugin that cannot be loaded is assumed to have it. */
static bool plugin_has_key(resolver *state, const statement *plugin_given, const statement *given)
{
    const plugin *found;
    if (!plugin_given && !implied_plugin(state, given->heading))
        return false;
    if (find_plugin(state, given->heading, plugin_given, &found) != FEINT_OK)
        return plugin_given != NULL;
    return option_find(found->about->options, given->key);
}

/* Whether a key that this run's plugin lacks suits a plugin that it replaced, or one that the
 * section has elsewhere in the sweep. Otherwise the key is a mistake. */
static bool suits_other_plugin(resolver *state, const statement *given)
{
    const statements *plugins = &given->heading->plugins;
    const bool from_command = given->from.layer == COMMAND_LINE_LAYER;
    for (int64_t i = 0; i < plugins->count && (given->point || from_command); i++) {
        const statement *beside = plugins->items[i];
        if (beside->point == given->point && beside->from.layer == given->from.layer)
            return plugin_has_key(state, beside, given);
    }
    const int layer = given->point ? COMMAND_LINE_LAYER - 1 : given->from.layer;
    bool replaced_before = false; /* earlier plugins were replaced before the key was given */
    for (int64_t i = plugins->count - 1; i >= 0; i--) {
        const statement *other = plugins->items[i];
        if ((other->point || !replaced_before) && plugin_has_key(state, other, given))
            return true;
        replaced_before |= !other->point && other->from.layer <= layer;
    }
    return !replaced_before && plugin_has_key(state, NULL, given);
}

static feint_status apply_defaults(resolver *state, const heading *about, section *to)
{
    for (int64_t i = 0; i < state->defaults.count; i++) {
        const ini_entry *line = &state->defaults.items[i];
        const char *name = default_key(line, about);
        setting *key = name ? section_find(to, name) : NULL;
        if (!key)
            continue;
        const statement *given = last_statement(state->active, about, name);
        if (given && given->plain)
            continue;
        const char *text = key->option->type == FEINT_TYPE_LIST
                               ? line->value
                               : ini_unquote(line->value, &state->scratch);
        FEINT_TRY(located(section_assign(to, key, text, NULL, state->memory), line->where));
    }
    return FEINT_OK;
}

static feint_status apply_statements(resolver *state, const heading *about, section *to)
{
    for (int64_t i = 0; i < state->active->count; i++) {
        statement *given = state->active->items[i];
        if (given->heading != about || strcmp(given->key, "enabled") == 0)
            continue;
        if ((to->plugin && strcmp(given->key, "plugin") == 0) || section_find(to, given->key)) {
            given->takes_effect = true;
            continue;
        }
        if (!given->is_for_other_plugin && !(to->plugin && suits_other_plugin(state, given)))
            return located(section_refuse_key(to, given->key), given->from.where);
        given->is_for_other_plugin = true;
    }
    for (setting *key = to->settings; key < to->settings + to->count; key++) {
        const statement *given = last_statement(state->active, about, key->option->name);
        if (!given || !given->plain)
            continue;
        const char *text = key->option->type == FEINT_TYPE_LIST ? given->list : given->plain;
        if (key->option->type == FEINT_TYPE_PATH || key->option == &model_from_key)
            text = follow_move(state, given, text);
        FEINT_TRY(located(section_assign(to, key, text, given->from.folder, state->memory),
                          given->from.where));
    }
    return FEINT_OK;
}

static feint_status make_section(resolver *state, const heading *about, section *made)
{
    const plugin *with = NULL;
    if (about->kind->is_stage)
        FEINT_TRY(find_plugin(state, about, last_statement(state->active, about, "plugin"), &with));
    FEINT_TRY(located(
        section_make(about->kind->name, about->label, with, about->where, state->memory, made),
        about->where));
    FEINT_TRY(apply_defaults(state, about, made));
    FEINT_TRY(apply_statements(state, about, made));
    if (strcmp(made->kind, "train") == 0)
        FEINT_TRY(settle_batch_keys(state->active, about, made, state->memory));
    return section_check_complete(made);
}

static bool is_mentioned(const statements *active, const heading *about)
{
    for (int64_t i = 0; i < active->count; i++)
        if (active->items[i]->heading == about)
            return true;
    return false;
}

/* A section without a header or a plugin is probably a misspelling of one that has them. */
static feint_status check_mention(resolver *state, const heading *about)
{
    if (about->in_every_run || !about->label || !about->kind->is_stage ||
        about->plugins.count > 0 || registry_has(about->kind->name, about->label))
        return FEINT_OK;
    suggestion nearest = {.wanted = about->label};
    for (int64_t i = 0; i < state->stated->headings.count; i++) {
        const heading *other = state->stated->headings.items[i];
        if (other != about && other->kind == about->kind && other->label)
            suggest(&nearest, other->label);
    }
    if (nearest.best)
        return fail(FEINT_BAD_INPUT, "%s: unknown section [%s]; did you mean '%s.%s'?",
                    about->where, about->name, about->kind->name, nearest.best);
    const plugin *found;
    return find_plugin(state, about, NULL, &found);
}

static feint_status read_enabled(const statements *active, const heading *about, bool *enabled)
{
    const statement *given = last_statement(active, about, "enabled");
    *enabled = true;
    if (!given)
        return FEINT_OK;
    FEINT_TRY(parse_enabled(given->plain, given->from.where, enabled));
    const section_kind *kind = about->kind;
    if (!*enabled && !about->label &&
        (!kind->is_stage || (kind->in_every_run && !kind->default_plugin)))
        return fail(FEINT_BAD_INPUT, "%s: [%s] cannot be disabled", given->from.where, about->name);
    return FEINT_OK;
}

static feint_status add_section(resolver *state, const heading *about, config *run)
{
    const statements *active = state->active;
    if (!about->in_every_run && !is_mentioned(active, about))
        return FEINT_OK;
    bool enabled;
    FEINT_TRY(check_mention(state, about));
    FEINT_TRY(read_enabled(active, about, &enabled));
    if (!enabled && (about->label || !about->kind->in_every_run))
        return FEINT_OK;
    static const statements nothing;
    section made;
    state->active = enabled ? active : &nothing;
    const feint_status status = make_section(state, about, &made);
    state->active = active;
    if (status == FEINT_OK)
        LIST_PUSH(run->sections, made);
    return status;
}

static feint_status read_model_defaults(resolver *state, const heading *model)
{
    const plugin *found;
    FEINT_TRY(find_plugin(state, model, last_statement(state->active, model, "plugin"), &found));
    if (!found->about->defaults)
        return FEINT_OK;
    return ini_entries_parse(
        found->about->defaults,
        pool_format(&state->scratch, "the defaults of '%s'", found->about->name), &state->scratch,
        &state->defaults);
}

static feint_status replace_defaults(resolver *state, const heading *about, const section *to,
                                     const ini_entries *lines)
{
    for (const ini_entry *line = lines->items; line < lines->items + lines->count; line++) {
        setting *key = line->key ? section_find(to, line->key) : NULL;
        if (!key)
            continue;
        setting usual = *key;
        FEINT_TRY(
            located(section_assign(to, &usual, line->value, NULL, state->memory), line->where));
        const statement *given = last_statement(state->active, about, line->key);
        if (!given || !given->plain)
            *key = usual;
        key->own_default = usual.text;
    }
    return FEINT_OK;
}

/* A pretrained model may have other defaults in a run that trains nothing. */
static feint_status apply_untrained_defaults(resolver *state, const heading *model, config *run)
{
    const section *chosen = config_section(run, "model");
    const feint_pretrained *table = plugin_interface(chosen->plugin, FEINT_PRETRAINED);
    if (!table || !FEINT_HAS(feint_pretrained, table, untrained_defaults) ||
        !table->untrained_defaults ||
        section_setting(config_section(run, "train"), "epochs")->value.integer > 0)
        return FEINT_OK;
    ini_entries lines = {0};
    feint_status status =
        ini_entries_parse(table->untrained_defaults, chosen->plugin->path, &state->scratch, &lines);
    if (status == FEINT_OK)
        status = replace_defaults(state, model, chosen, &lines);
    free(lines.items);
    return status;
}

static feint_status add_sections(resolver *state, config *run)
{
    const section_kind *model = section_kind_find("model");
    const section_kind *pipeline_kind = section_kind_find("pipeline");
    heading *const *const headings = state->stated->headings.items;
    const int64_t count = state->stated->headings.count;
    for (int64_t i = 0; i < count; i++)
        if (headings[i]->kind == model)
            FEINT_TRY(read_model_defaults(state, headings[i]));
    for (const section_kind *kind = section_kinds; kind->name; kind++)
        for (int64_t i = 0; i < count && kind != pipeline_kind; i++)
            if (headings[i]->kind == kind)
                FEINT_TRY(add_section(state, headings[i], run));
    for (int64_t i = 0; i < count; i++)
        if (headings[i]->kind == model)
            FEINT_TRY(apply_untrained_defaults(state, headings[i], run));
    return FEINT_OK;
}

feint_status resolve_run(const outline *stated, const statements *active, config *run)
{
    resolver state = {.stated = stated, .active = active, .memory = &run->memory};
    const feint_status status = add_sections(&state, run);
    free(state.defaults.items);
    pool_free(&state.scratch);
    return status;
}

static feint_status search_plugin_path(resolver *state, const heading *about)
{
    bool enabled;
    section made;
    FEINT_TRY(read_enabled(state->active, about, &enabled));
    FEINT_TRY(make_section(state, about, &made));
    const statement *given = last_statement(state->active, about, "extends");
    if (given && given->from.layer == COMMAND_LINE_LAYER)
        return fail(FEINT_BAD_INPUT, "%s: only a file can extend another", given->from.where);
    given = last_statement(state->active, about, "saved_in");
    if (given && given->from.layer == COMMAND_LINE_LAYER)
        return fail(FEINT_BAD_INPUT, "%s: only a file has that key", given->from.where);
    given = last_statement(state->active, about, "plugin_path");
    const char *const *folder = section_find(&made, "plugin_path")->value.list;
    for (; given && folder && *folder; folder++) {
        setting path;
        FEINT_TRY(setting_parse(&(feint_option){.type = FEINT_TYPE_PATH},
                                follow_move(state, given, *folder), given->from.folder,
                                state->memory, &path));
        FEINT_TRY(located(registry_search(path.text), given->from.where));
    }
    return FEINT_OK;
}

feint_status resolve_pipeline_section(const heading *about, const statements *active)
{
    resolver state = {.active = active};
    state.memory = &state.scratch;
    const feint_status status = search_plugin_path(&state, about);
    pool_free(&state.scratch);
    return status;
}
