#include "cli/command.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/installation.h"
#include "base/names.h"
#include "plugins/crash.h"
#include "plugins/setting.h"

static const command *const commands[] = {
    &run_command,   &check_command,   &eval_command,       &predict_command,
    &audit_command, &explain_command, &attributes_command, &report_command,
    &score_command, &align_command,   &plugins_command,    &fetch_command,
};

static const struct {
    const char *name, *value, *help;
} flags[FLAG_COUNT] = {
    [FLAG_MODEL] = {"model", "MODEL", "a hub model's name, a model's or a run's folder, or a URL"},
    [FLAG_DATA] = {"data", "FILE", "the texts, as CSV, TSV or JSON Lines"},
    [FLAG_PROTECT] = {"protect", "LIST",
                      "an attribute: a built-in name, a file or a,b,c; may be repeated"},
    [FLAG_DISCOVER] = {"discover", NULL, "find the words that the model relies on, with no list"},
    [FLAG_PROMPT] = {"prompt", "FILE", "for a language model: the question, which holds {text}"},
    [FLAG_ANSWERS] = {"answers", "A,B", "for a language model: the answers that count"},
    [FLAG_SERVED_MODEL] = {"served-model", "NAME", "which of a chat server's models to ask"},
    [FLAG_KEY_ENV] = {"key-env", "NAME", "the environment variable that holds a server's key"},
    [FLAG_MAX_CALLS] = {"max-calls", "N", "the most calls to make to a program or a server"},
    [FLAG_CONCURRENCY] = {"concurrency", "N", "how many of those calls are in flight at once"},
    [FLAG_SET] = {"set", "KEY=VALUE", "replace a setting, such as train.epochs=3; may be repeated"},
    [FLAG_ONLY] = {"only", "AXIS=POINT", "keep one point of a sweep's axis; may be repeated"},
    [FLAG_OUT] = {"out", "DIR", "the folder for results (default: one in runs/)"},
    [FLAG_JOBS] = {"jobs", "N",
                   "how many runs go at once (`run` takes what cores and memory allow)"},
    [FLAG_GPUS] = {"gpus", "N", "use this many GPUs, with the cuda back end"},
    [FLAG_RANKS] = {"ranks", "N", "how many processes share each model's batches (default: 1)"},
    [FLAG_METRIC] = {"metric", "NAME", "a metric plugin; may be repeated"},
    [FLAG_REF] = {"ref", "FILE", "the references, line by line; may be repeated"},
    [FLAG_SPLIT] = {"split", "SPLIT", "train, dev or test (default: test)"},
    [FLAG_EPOCH] = {"epoch", "N", "the weights of an epoch that train.keep = all has kept"},
    [FLAG_EXPLAINER] = {"explainer", "NAME", "an explainer plugin; may be repeated"},
    [FLAG_PAGE] = {"out", "FILE", "write a page of HTML there, in place of JSON Lines"},
    [FLAG_GROUP] = {"group", "COLUMN", "compare the groups that this column of the data names"},
    [FLAG_ENCODING] = {"encoding", "NAME",
                       "the text's encoding, as iconv names it, if it is not UTF-8"},
    [FLAG_JSON] = {"json", NULL, "print JSON"},
    [FLAG_MARKDOWN] = {"markdown", NULL, "describe every plugin, as a page of Markdown"},
    [FLAG_FAIL_ON] = {"fail-on", "VERDICT", "exit with status 3 on this verdict; may be repeated"},
};

/* Of these, a second value would silently replace a first that the user also meant. */
static const flag single_flags[] = {FLAG_MODEL,  FLAG_DATA,    FLAG_GROUP,
                                    FLAG_PROMPT, FLAG_ANSWERS, FLAG_COUNT};

enum { FIRST_FLAG = 256 }; /* getopt's values below it are letters */

const char *flag_name(flag which)
{
    return flags[which].name;
}

const char *flag_value(const invocation *given, flag which)
{
    const int64_t count = given->values[which].count;
    return count ? given->values[which].items[count - 1] : NULL;
}

feint_status flag_number(const invocation *given, flag which, int64_t *number)
{
    static const feint_option count = {.type = FEINT_TYPE_INTEGER, .least = 1, .most = 4096};
    const char *text = flag_value(given, which);
    pool memory = {0};
    setting parsed;
    const feint_status status = setting_parse(&count, text, ".", &memory, &parsed);
    pool_free(&memory);
    *number = text ? parsed.value.integer : 0;
    return status == FEINT_OK ? status
                              : fail(status, "--%s: %s", flags[which].name, error_message());
}

static void print_overview(FILE *to)
{
    (void)fputs("feint trains text models to hide what they attend to, and catches them at it.\n\n"
                "usage: feint COMMAND ...\n\n",
                to);
    for (int i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(to, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    pool memory = {0};
    (void)fprintf(to, "\nStart with `feint run quickstart`. That pipeline and others are in\n%s\n",
                  installed_path("share/feint/pipelines", &memory));
    pool_free(&memory);
    (void)fputs(
        "\n`feint COMMAND --help` says more; `feint --version` prints the version.\n"
        "Exit status: 0 done; 1 a run failed; 2 bad command, pipeline or input; 75 saved and\n"
        "stopped by a signal.\n",
        to);
}

static void print_help(const command *about)
{
    printf("usage: feint %s %s%s\n\n%s\n", about->name, about->operands,
           about->flags ? " [FLAG]..." : "", about->help);
    for (int i = 0; i < FLAG_COUNT; i++) {
        if (!(about->flags & 1U << i))
            continue;
        const int width =
            printf("\n  --%s %s", flags[i].name, flags[i].value ? flags[i].value : "");
        printf("%*s%s", MAX(24 - width, 1), "", flags[i].help);
    }
    if (about->flags)
        putchar('\n');
}

static feint_status parse(const command *about, int count, char **words, invocation *given,
                          bool *wants_help)
{
    struct option options[FLAG_COUNT + 2] = {{"help", no_argument, NULL, 'h'}}, *next = options + 1;
    for (int i = 0; i < FLAG_COUNT; i++)
        if (about->flags & 1U << i)
            *next++ =
                (struct option){flags[i].name, flags[i].value ? required_argument : no_argument,
                                NULL, FIRST_FLAG + i};

    for (int i = count - 1; i > 0; i--)
        if (strcmp(words[i], "--") == 0)
            given->after_dashes = count - 1 - i;
    opterr = 0;
    for (int found; (found = getopt_long(count, words, ":h", options, NULL)) != -1;) {
        if (found == 'h')
            *wants_help = true;
        else if (found < FIRST_FLAG)
            return fail(FEINT_BAD_INPUT, "%s %s; see `feint %s --help`", words[optind - 1],
                        found == ':' ? "needs a value" : "is not a flag of this command",
                        about->name);
        else
            LIST_PUSH(given->values[found - FIRST_FLAG], optarg ? optarg : "");
    }
    for (int i = 0; i < FLAG_COUNT; i++) {
        LIST_PUSH(given->values[i], NULL);
        given->values[i].count--;
    }
    for (const flag *once = single_flags; *once != FLAG_COUNT; once++)
        if (given->values[*once].count > 1)
            return fail(FEINT_BAD_INPUT, "--%s takes one value, and is given twice",
                        flags[*once].name);
    given->operands = words + optind;
    given->operand_count = count - optind;
    if (!*wants_help && (given->operand_count < about->least_operands ||
                         given->operand_count > about->most_operands))
        return fail(FEINT_BAD_INPUT, "usage: feint %s %s; see `feint %s --help`", about->name,
                    about->operands, about->name);
    return FEINT_OK;
}

static feint_status perform(const command *about, int count, char **words)
{
    invocation given = {0};
    bool wants_help = false;
    feint_status status = parse(about, count, words, &given, &wants_help);
    if (status == FEINT_OK && wants_help)
        print_help(about);
    else if (status == FEINT_OK)
        status = about->perform(&given);
    for (int i = 0; i < FLAG_COUNT; i++)
        free(given.values[i].items);
    return status;
}

static feint_status dispatch(int count, char **words)
{
    if (strcmp(words[0], "--version") == 0) {
        puts("feint " FEINT_VERSION);
        return FEINT_OK;
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
        strcmp(words[0], "help") == 0) {
        print_overview(stdout);
        return FEINT_OK;
    }
    suggestion nearest = {.wanted = words[0]};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(words[0], commands[i]->name) == 0)
            return perform(commands[i], count, words);
        suggest(&nearest, commands[i]->name);
    }
    if (nearest.best)
        return fail(FEINT_BAD_INPUT, "unknown command '%s'; did you mean '%s'?", words[0],
                    nearest.best);
    return fail(FEINT_BAD_INPUT, "unknown command '%s'; see `feint --help`", words[0]);
}

int command_main(int count, char **words)
{
    if (count == 0) {
        print_overview(stderr);
        return FEINT_BAD_INPUT;
    }
    report_crashes_to(STDERR_FILENO);
    /* A limit on file size then fails the write, like a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
    feint_status status = dispatch(count, words);
    if (status == FEINT_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = fail_errno(FEINT_FAILED, "write to", "standard output");
    if (status == FEINT_OK)
        return EXIT_SUCCESS;
    tell("feint: %s", error_message());
    return status == STATUS_DISK_FULL ? FEINT_FAILED : status;
}
