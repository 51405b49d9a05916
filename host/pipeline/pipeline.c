#include "pipeline/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "pipeline/command_line.h"
#include "pipeline/layers.h"
#include "pipeline/resolve.h"

/* Each run keeps its own settings, so their total has a limit too. */
enum { MOST_SETTINGS_BYTES = 1 << 27, BYTES_PER_ENTRY = 64 };

static feint_status add_implied_section(outline *stated, const char *name, const char *path)
{
    heading *about;
    FEINT_TRY(outline_heading(stated, name, path, &about));
    about->in_every_run = true;
    return FEINT_OK;
}

static feint_status add_implied_sections(outline *stated, const char *path)
{
    for (const section_kind *kind = section_kinds; kind->name; kind++)
        if (kind->in_every_run)
            FEINT_TRY(add_implied_section(stated, kind->name, path));
    return add_implied_section(stated, DEFAULT_REPORTER, path);
}

static int64_t estimate_bytes(const statements *some)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < some->count; i++)
        bytes +=
            BYTES_PER_ENTRY + (some->items[i]->list ? (int64_t)strlen(some->items[i]->list) : 0);
    return bytes;
}

static feint_status count_runs(const sweep *all, const char *path, int64_t *count)
{
    const outline *stated = all->stated;
    double runs = 1;
    double bytes_per_run =
        (double)(estimate_bytes(&stated->from_files) + estimate_bytes(&stated->from_command) +
                 2 * BYTES_PER_ENTRY * stated->headings.count);
    for (int64_t i = 0; i < all->axes.count; i++) {
        const axis *along = all->axes.items[i];
        runs *= (double)along->points.count;
        for (int64_t j = 0; j < along->points.count; j++)
            bytes_per_run += (double)estimate_bytes(&along->points.items[j]->stated) /
                             (double)along->points.count;
    }
    if (runs > MOST_RUNS)
        return fail(FEINT_BAD_INPUT, "%s: the sweep has %.15g runs, more than the limit of %d",
                    path, runs, MOST_RUNS);
    if (runs * bytes_per_run > MOST_SETTINGS_BYTES)
        return fail(FEINT_BAD_INPUT,
                    "%s: the settings of the sweep's %.0f runs pass the limit of %d MiB in all",
                    path, runs, MOST_SETTINGS_BYTES >> 20);
    *count = (int64_t)runs;
    return FEINT_OK;
}

static void append(statements *to, const statements *more)
{
    for (int64_t i = 0; i < more->count; i++)
        LIST_PUSH(*to, more->items[i]);
}

/* Records the points of run `number` of `count` in `run`, and lists the statements that apply. */
static void choose_points(const sweep *all, int64_t number, int64_t count, config *run,
                          statements *active)
{
    active->count = 0;
    append(active, &all->stated->from_files);
    for (int64_t i = 0; i < all->axes.count; i++) {
        const axis *along = all->axes.items[i];
        count /= along->points.count;
        const point *chosen = along->points.items[number / count % along->points.count];
        append(active, &chosen->stated);
        LIST_PUSH(run->axes, (axis_point){pool_format(&run->memory, "%s", along->name),
                                          pool_format(&run->memory, "%s", chosen->name)});
    }
    append(active, &all->stated->from_command);
}

static feint_status expand(const sweep *all, const char *path, statements *active, pipeline *loaded)
{
    int64_t count;
    heading *own;
    FEINT_TRY(count_runs(all, path, &count));
    FEINT_TRY(outline_heading(all->stated, "pipeline", path, &own));
    append(active, &all->stated->from_files);
    append(active, &all->stated->from_command);
    FEINT_TRY(resolve_pipeline_section(own, active));
    for (int64_t number = 0; number < count; number++) {
        config *run = allocate(1, sizeof *run);
        LIST_PUSH(loaded->runs, run);
        choose_points(all, number, count, run, active);
        FEINT_TRY(resolve_run(all->stated, active, run));
    }
    return FEINT_OK;
}

/* A file may keep keys for sections that it disables, but a command must mean what it says. */
static feint_status check_command_takes_effect(const outline *stated)
{
    for (int64_t i = 0; i < stated->from_command.count; i++) {
        const statement *given = stated->from_command.items[i];
        if (!given->takes_effect && strcmp(given->key, "enabled") != 0)
            return fail(FEINT_BAD_INPUT, "%s: this has no effect, since %s", given->from.where,
                        given->is_for_other_plugin
                            ? "no run has the plugin that takes that key"
                            : "its section is disabled in every run; add its enabled=true");
    }
    return FEINT_OK;
}

static feint_status gather(const char *path, const overrides *changes, sweep *all)
{
    FEINT_TRY(layers_read(path, all));
    if (changes) {
        FEINT_TRY(apply_set(all, changes->set));
        FEINT_TRY(apply_only(all, changes->only));
    }
    FEINT_TRY(add_implied_sections(all->stated, path));
    return sweep_finish(all);
}

static char *name_of(const char *path)
{
    char *name = text_copy(path_name(path));
    for (bool packed = true; packed;) {
        char *ending = strrchr(name, '.');
        if (!ending || ending == name)
            break;
        packed = strcmp(ending, ".gz") == 0;
        *ending = '\0';
    }
    return name;
}

feint_status pipeline_load(const char *path, const overrides *changes, pipeline *loaded)
{
    outline stated = {0};
    sweep all = {.stated = &stated};
    statements active = {0};
    *loaded = (pipeline){.name = name_of(path)};
    feint_status status = gather(path, changes, &all);
    if (status == FEINT_OK)
        status = expand(&all, path, &active, loaded);
    /* Commands that divide a sweep by --only may share their --set. */
    if (status == FEINT_OK && !(changes && changes->only && *changes->only))
        status = check_command_takes_effect(&stated);
    if (status != FEINT_OK)
        pipeline_free(loaded);
    free(active.items);
    sweep_free(&all);
    outline_free(&stated);
    return status;
}

void pipeline_free(pipeline *loaded)
{
    for (int64_t i = 0; i < loaded->runs.count; i++)
        config_free(loaded->runs.items[i]);
    free(loaded->runs.items);
    free(loaded->name);
    *loaded = (pipeline){0};
}
