#include "base/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/verbosity.h"

#define SECONDS_BETWEEN_BARS 0.2
#define SECONDS_TO_FIRST_LINE 2.0
#define SECONDS_BETWEEN_LINES 15.0
#define CLEAR_LINE "\r\033[K"

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80 };

static double interval(const progress *bar)
{
    return bar->on_terminal ? SECONDS_BETWEEN_BARS : SECONDS_BETWEEN_LINES;
}

progress progress_begin(const char *label, const char *unit, int64_t total)
{
    const char *terminal = getenv("TERM");
    progress bar = {.label = label, .unit = unit, .total = total, .began = seconds_now()};
    bar.on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.next_shown = bar.began + MIN(interval(&bar), SECONDS_TO_FIRST_LINE);
    return bar;
}

static bool is_due(const progress *bar)
{
    return process_verbosity == PRINT_ALL && seconds_now() >= bar->next_shown;
}

/* "12.3 MB", "4.50k examples" */
static const char *spell_amount(double amount, const char *unit, pool *memory)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    int step = 0;
    for (; amount >= 999.5 && step + 1 < COUNT_OF(prefixes); step++)
        amount /= 1000;
    if (strcmp(unit, "B") == 0)
        return pool_format(memory, "%.3g %sB", amount, prefixes[step]);
    return pool_format(memory, "%.3g%s %s", amount, prefixes[step], unit);
}

static const char *spell_time(double seconds, pool *memory)
{
    const long long whole = (long long)MIN(seconds + 0.5, 1e9);
    if (whole < 3600)
        return pool_format(memory, "%lld:%02lld", whole / 60, whole % 60);
    return pool_format(memory, "%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
}

static bool has_end(const progress *bar, int64_t done)
{
    return bar->total > 0 && done <= bar->total;
}

/* The rate and the time left; until there is a rate, the time so far. */
static const char *spell_pace(const progress *bar, int64_t done, pool *memory)
{
    const double seconds = seconds_now() - bar->began,
                 rate = (double)(done - bar->done_before) / seconds;
    if (rate <= 0)
        return pool_format(memory, "%s so far", spell_time(seconds, memory));
    const char *amount = spell_amount(rate, bar->unit, memory);
    if (!has_end(bar, done))
        return pool_format(memory, "%s/s", amount);
    return pool_format(memory, "%s/s, %s left", amount,
                       spell_time((double)(bar->total - done) / rate, memory));
}

static const char *spell_figures(const progress *bar, int64_t done, const char *detail,
                                 pool *memory)
{
    const char *amount =
        has_end(bar, done)
            ? pool_format(memory, "%d%%", (int)(100.0 * (double)done / (double)bar->total))
            : spell_amount((double)done, bar->unit, memory);
    return pool_format(memory, "%s, %s%s%s", amount, spell_pace(bar, done, memory),
                       detail && *detail ? ", " : "", detail ? detail : "");
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : USUAL_COLUMNS;
}

/* A wrapped line could not be redrawn, so the bar and then the label are shortened to fit. */
static void draw(const progress *bar, int64_t done, const char *figures, pool *memory)
{
    const int columns = terminal_columns() - 1;
    const int room = columns - (int)strlen(figures) - 1;
    const int width = MIN(BAR_WIDTH, room - (int)strlen(bar->label) - 3);
    char meter[BAR_WIDTH + 4] = "";
    if (bar->total > 0 && width >= BAR_WIDTH / 4) {
        const int filled = (int)(width * (double)MIN(done, bar->total) / (double)bar->total);
        (void)snprintf(meter, sizeof meter, "[%*s] ", width, "");
        memset(meter + 1, '#', (size_t)MAX(filled, 0));
    }
    char *line =
        pool_format(memory, "%.*s %s%s", MAX(room, columns / 3), bar->label, meter, figures);
    for (char *at = line; *at; at++)
        if (*at < ' ' ||
            *at > '~') /* so that each byte takes one column, and none is a control code */
            *at = '?';
    (void)fprintf(stderr, CLEAR_LINE "%.*s", columns, line);
}

void progress_show(progress *bar, int64_t done, const char *detail)
{
    if (!is_due(bar))
        return;
    pool memory = {0};
    const char *figures = spell_figures(bar, done, detail, &memory);
    if (bar->on_terminal)
        draw(bar, done, figures, &memory);
    else
        tell("%s: %s", bar->label, figures);
    pool_free(&memory);
    bar->drawn = bar->on_terminal;
    bar->next_shown = seconds_now() + interval(bar);
}

void progress_end(progress *bar)
{
    if (bar->drawn)
        (void)fputs(CLEAR_LINE, stderr);
    bar->drawn = false;
}
