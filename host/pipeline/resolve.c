#include "pipeline/resolve.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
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

/* `said` may be NULL. */
static feint_status find_plugin(resolver *state, const heading *about, const statement *said,
                                const plugin **found)
{
    const char *kind = about->kind->name;
    if (said && said->plain) {
        const char *name =
            strchr(said->plain, '/') ? said->plain : lower_copy(said->plain, &state->scratch);
        return located(registry_find(kind, name, said->from.folder, found), said->from.where);
    }
    const char *name = implied_plugin(state, about);
    if (!name)
        return fail(FEINT_BAD_INPUT, "%s: [%s] needs 'plugin = NAME'; `feint plugins` lists them",
                    about->where, about->name);
    return located(registry_find(kind, name, ".", found), about->where);
}

/* A plugin that cannot be loaded gets the benefit of the doubt. */
static bool may_take(resolver *state, const statement *plugin_said, const statement *said)
{
    const plugin *found;
    if (!plugin_said && !implied_plugin(state, said->heading))
        return false;
    if (find_plugin(state, said->heading, plugin_said, &found) != FEINT_OK)
        return plugin_said != NULL;
    return option_find(found->about->options, said->key);
}

/* Whether a key that this run's plugin lacks suits a plugin that it replaced, or one that the
 * section has elsewhere in the sweep. Otherwise the key is a mistake. */
static bool suits_other_plugin(resolver *state, const statement *said)
{
    const statements *plugins = &said->heading->plugins;
    const bool from_command = said->from.layer == COMMAND_LINE_LAYER;
    for (int64_t i = 0; i < plugins->count && (said->point || from_command); i++) {
        const statement *beside = plugins->items[i];
        if (beside->point == said->point && beside->from.layer == said->from.layer)
            return may_take(state, beside, said);
    }
    const int layer = said->point ? COMMAND_LINE_LAYER - 1 : said->from.layer;
    bool replaced_before = false; /* the statements that remain ended before the key was said */
    for (int64_t i = plugins->count - 1; i >= 0; i--) {
        const statement *other = plugins->items[i];
        if ((other->point || !replaced_before) && may_take(state, other, said))
            return true;
        replaced_before |= !other->point && other->from.layer <= layer;
    }
    return !replaced_before && may_take(state, NULL, said);
}

static feint_status apply_defaults(resolver *state, const heading *about, section *to)
{
    for (int64_t i = 0; i < state->defaults.count; i++) {
        const ini_entry *line = &state->defaults.items[i];
        const char *name = default_key(line, about);
        setting *key = name ? section_find(to, name) : NULL;
        if (!key)
            continue;
        const statement *said = last_statement(state->active, about, name);
        if (said && said->plain)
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
        statement *said = state->active->items[i];
        if (said->heading != about || strcmp(said->key, "enabled") == 0 ||
            (to->plugin && strcmp(said->key, "plugin") == 0) || section_find(to, said->key))
            continue;
        if (!said->is_for_other_plugin && !(to->plugin && suits_other_plugin(state, said)))
            return located(section_refuse_key(to, said->key), said->from.where);
        said->is_for_other_plugin = true;
    }
    for (setting *key = to->settings; key < to->settings + to->count; key++) {
        const statement *said = last_statement(state->active, about, key->option->name);
        if (!said || !said->plain)
            continue;
        const char *text = key->option->type == FEINT_TYPE_LIST ? said->list : said->plain;
        FEINT_TRY(located(section_assign(to, key, text, said->from.folder, state->memory),
                          said->from.where));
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
    if (about->in_every_run || !about->label || about->plugins.count > 0 ||
        registry_has(about->kind->name, about->label))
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
    const statement *said = last_statement(active, about, "enabled");
    *enabled = true;
    if (!said)
        return FEINT_OK;
    FEINT_TRY(parse_enabled(said->plain, said->from.where, enabled));
    const section_kind *kind = about->kind;
    if (!*enabled && (!kind->is_stage || (kind->in_every_run && !kind->default_plugin)))
        return fail(FEINT_BAD_INPUT, "%s: [%s] cannot be disabled", said->from.where, about->name);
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
    if (!enabled && !about->kind->in_every_run)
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

static feint_status add_sections(resolver *state, config *run)
{
    const section_kind *model = section_kind_find("model");
    const section_kind *not_of_runs = section_kind_find("pipeline");
    heading *const *const headings = state->stated->headings.items;
    const int64_t count = state->stated->headings.count;
    for (int64_t i = 0; i < count; i++)
        if (headings[i]->kind == model)
            FEINT_TRY(read_model_defaults(state, headings[i]));
    for (const section_kind *kind = section_kinds; kind->name; kind++)
        for (int64_t i = 0; i < count && kind != not_of_runs; i++)
            if (headings[i]->kind == kind)
                FEINT_TRY(add_section(state, headings[i], run));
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
    const statement *said = last_statement(state->active, about, "extends");
    if (said && said->from.layer == COMMAND_LINE_LAYER)
        return fail(FEINT_BAD_INPUT, "%s: only a file can extend another", said->from.where);
    said = last_statement(state->active, about, "plugin_path");
    const char *const *folder = section_find(&made, "plugin_path")->value.list;
    for (; said && folder && *folder; folder++) {
        setting path;
        FEINT_TRY(setting_parse(&(feint_option){.type = FEINT_TYPE_PATH}, *folder,
                                said->from.folder, state->memory, &path));
        FEINT_TRY(located(registry_search(path.text), said->from.where));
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
