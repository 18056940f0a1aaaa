#include "options/option_table.h"

#include <math.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

#include "rerun/settler.h"

enum {
    MOST_JOBS = 200, /* each takes some descriptors, of which a process may have only 1,024 */
    HELP_COLUMN = 25
};

static bool refuse(const struct given_option *given, const char *wanted, struct error *error)
{
    return error_set(error, "--%s takes %s, not '%s'", given->row->name, wanted, given->value);
}

static bool take_switch(const struct given_option *given, void *field, struct error *error)
{
    (void)given, (void)error;
    *(bool *)field = true;
    return true;
}

static bool take_text(const struct given_option *given, void *field, struct error *error)
{
    (void)error;
    *(const char **)field = given->value;
    return true;
}

static bool take_paths(const struct given_option *given, void *field, struct error *error)
{
    (void)error;
    VEC_PUSH(*(path_list *)field, given->value);
    return true;
}

static bool take_seconds(const struct given_option *given, void *field, struct error *error)
{
    char *unit;
    double number = strtod(given->value, &unit);
    bool in_minutes = strcmp(unit, "m") == 0;
    if (unit == given->value || !isfinite(number) || number < 0 ||
        (*unit && !in_minutes && strcmp(unit, "s") != 0))
        return refuse(given, "a time in seconds, such as 30, 30s or 2m", error);
    *(double *)field = in_minutes ? number * 60 : number;
    return true;
}

/* 0 unless TEXT is a number from 1 to MOST. */
static uint32_t number_in(const char *text, uint32_t most)
{
    unsigned long long number = strtoull(text, NULL, 10);
    return text[strspn(text, "0123456789")] || number > most ? 0 : (uint32_t)number;
}

static bool take_count(const struct given_option *given, unsigned most, unsigned *count,
                       struct error *error)
{
    *count = number_in(given->value, most);
    return *count || error_set(error, "--%s takes a number from 1 to %u, not '%s'",
                               given->row->name, most, given->value);
}

static bool take_depth(const struct given_option *given, void *field, struct error *error)
{
    return take_count(given, DEEPEST, field, error);
}

static bool take_jobs(const struct given_option *given, void *field, struct error *error)
{
    return take_count(given, MOST_JOBS, field, error);
}

static bool take_run(const struct given_option *given, void *field, struct error *error)
{
    uint32_t *run = field;
    *run = number_in(given->value, UINT32_MAX);
    return *run || refuse(given, "the number of a run, from 1 up", error);
}

/* The place of GIVEN's value among the COUNT NAMES; or COUNT. */
static size_t choice_of(const struct given_option *given, const char *const *names, size_t count)
{
    size_t choice = 0;
    while (choice < count && strcasecmp(given->value, names[choice]) != 0)
        choice++;
    return choice;
}

static bool take_color(const struct given_option *given, void *field, struct error *error)
{
    static const char *const names[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};
    size_t choice = choice_of(given, names, COUNT_OF(names));
    if (choice == COUNT_OF(names))
        return refuse(given, "auto, always or never", error);
    *(enum color_choice *)field = (enum color_choice)choice;
    return true;
}

static bool take_fail_on(const struct given_option *given, void *field, struct error *error)
{
    static const char *const names[] = {"failing", "race", "suspect"};
    static const enum fail_on values[] = {FAIL_ON_FAILING, FAIL_ON_RACE, FAIL_ON_SUSPECT};
    size_t choice = choice_of(given, names, COUNT_OF(names));
    if (choice == COUNT_OF(names))
        return refuse(given, "failing, race or suspect", error);
    *(enum fail_on *)field = values[choice];
    return true;
}

static bool take_style(const struct given_option *given, void *field, struct error *error)
{
    static const char *const names[] = {SERIAL_TEST_PACKAGE, TEMP_ENV_PACKAGE};
    static const enum patch_style values[] = {PATCH_WITH_SERIAL_TEST, PATCH_WITH_TEMP_ENV};
    size_t choice = choice_of(given, names, COUNT_OF(names));
    if (choice == COUNT_OF(names))
        return refuse(given, SERIAL_TEST_PACKAGE " or " TEMP_ENV_PACKAGE, error);
    *(enum patch_style *)field = values[choice];
    return true;
}

static bool take_action(const struct given_option *given, void *field, struct error *error)
{
    regex_t pattern;
    bool matches = regcomp(&pattern, "^[[:alnum:]_.-]+/[[:alnum:]_./-]+@[[:alnum:]_./-]+$",
                           REG_EXTENDED | REG_NOSUB) == 0;
    if (matches) {
        matches = regexec(&pattern, given->value, 0, NULL, 0) == 0;
        regfree(&pattern);
    }
    return matches ? take_text(given, field, error) : refuse(given, given->row->placeholder, error);
}

#define SETTING true
#define FLAG_ONLY false
#define INTO(member, take) take, offsetof(struct options, member)
#define ONLY_NOTED NULL, 0
#define REPORTS (FOR_RUN | FOR_REPORT)
#define RERUNS (FOR_RUN | FOR_WHY | FOR_FIX)

/* In the order of the help. */
/* clang-format off */
const struct option_row option_table[] = {
    {"apply", NULL, FOR_FIX, FLAG_ONLY, INTO(apply, take_switch),
     "edit the sources, run COMMAND again and prove the races gone;\n"
     "a patch that breaks the build or a test is taken back"},
    {"output", "FILE", FOR_FIX, FLAG_ONLY, INTO(patch_file, take_text),
     "write the patch to FILE"},
    {"with", "CRATE", FOR_FIX, FLAG_ONLY, INTO(style, take_style),
     "write it for serial_test or temp-env, and add that dev-dependency"},
    {"action", "OWNER/NAME@REF", FOR_INIT, FLAG_ONLY, INTO(action, take_action),
     "where the workflow takes envrace's GitHub Action from"},
    {"trial", "NAME", FOR_DOCTOR, FLAG_ONLY, INTO(trial, take_text), NULL},

    {"trace", "FILE", FOR_RUN | FOR_WHY | FOR_AUDIT, SETTING, INTO(trace, take_text),
     "record to FILE (default: $ENVRACE_TRACE, or else trace.bin)"},
    {"trace", "FILE", FOR_REPLAY, SETTING, INTO(trace, take_text),
     "the trace that holds ID (default: $ENVRACE_TRACE, or trace.bin)"},
    {"run", "N", FOR_REPORT | FOR_AUDIT | FOR_PACK, FLAG_ONLY, INTO(run, take_run),
     "take run N of a stored trace, not the latest that ran tests"},
    {"run", "N", FOR_REPLAY, FLAG_ONLY, INTO(run, take_run),
     "look only in that run; the default is the latest that has ID"},

    {"no-confirm", NULL, FOR_RUN, SETTING, INTO(no_confirm, take_switch),
     "run nothing again; report from the one recording"},
    {"budget", "SECONDS", FOR_RUN | FOR_WHY, SETTING, INTO(budget, take_seconds),
     "time for all reruns together (default: 120)"},
    {"budget", "SECONDS", FOR_FIX, SETTING, INTO(budget, take_seconds),
     "time for the reruns of each round (default: 120)"},
    {"depth", "N", RERUNS, SETTING, INTO(depth, take_depth),
     "search the orders of every test to depth N, whatever it costs"},
    {"jobs", "N", RERUNS, SETTING, INTO(jobs, take_jobs),
     "reruns at once (default: as many as are safe, and have a CPU)"},

    {"format", "FORMAT", REPORTS, SETTING, ONLY_NOTED,
     "text (the default), json, sarif, github, junit or html"},
    {"output", "FILE", REPORTS, SETTING, ONLY_NOTED,
     "write the report to FILE, in the format that its ending names;\n"
     "repeat it for several formats"},
    /* An audit must not replace the report that the settings ask for. */
    {"format", "FORMAT", FOR_AUDIT, FLAG_ONLY, ONLY_NOTED,
     "text (the default), json, sarif or github"},
    {"output", "FILE", FOR_AUDIT, FLAG_ONLY, ONLY_NOTED,
     "write the audit to FILE, in the format that its ending names;\n"
     "repeat it for several formats"},
    {"verbose", NULL, REPORTS, SETTING, INTO(verbose, take_switch),
     "show every party, its frames, and suspects in full"},
    {"verbose", NULL, FOR_AUDIT, SETTING, INTO(verbose, take_switch),
     "name every variable, caller, test and thread"},
    {"color", "WHEN", REPORTS | FOR_AUDIT, SETTING, INTO(color, take_color),
     "auto (the default), always or never"},
    {"sequential", NULL, RERUNS | FOR_REPORT | FOR_AUDIT, SETTING, INTO(sequential, take_switch),
     "the suite is meant to run one test at a time"},
    {"build-tools", NULL, REPORTS | FOR_PACK, SETTING, INTO(build_tools, take_switch),
     "include cargo, rustc and linkers"},
    {"variables", NULL, REPORTS, SETTING, INTO(variables, take_switch),
     "list who writes and reads each variable, under which lock"},

    {"fail-on", "WHAT", REPORTS, SETTING, INTO(fail_on, take_fail_on),
     "what gives status 66: failing, race (the default) or suspect"},
    {"fail-on", "WHAT", FOR_FIX, SETTING, INTO(fail_on, take_fail_on),
     "which races to cure: failing, race (the default) or suspect"},
    {"baseline", "FILE", REPORTS, SETTING, INTO(baselines, take_paths),
     "accept the races listed in FILE"},
    /* A project's baseline lists the very races that are still to be cured. */
    {"baseline", "FILE", FOR_FIX, FLAG_ONLY, INTO(baselines, take_paths),
     "leave the races listed in FILE alone"},
    {"write-baseline", "FILE", REPORTS, FLAG_ONLY, INTO(write_baseline, take_text),
     "accept today's races, and list them in FILE"},
    {"prune-baseline", "FILE", REPORTS, FLAG_ONLY, INTO(prune_baseline, take_text),
     "like --baseline, and drop from FILE what is fixed"},
    {"suppressions", "FILE", REPORTS, SETTING, INTO(suppressions, take_paths),
     "accept the races that match the patterns in FILE"},
    {"suppressions", "FILE", FOR_FIX, SETTING, INTO(suppressions, take_paths),
     "leave the races that match the patterns in FILE alone"},
    {"source-root", "FOLDER", REPORTS, SETTING, INTO(source_root, take_text),
     "the checkout's top, for paths and source lines in CI formats"},
    {"source-root", "FOLDER", FOR_AUDIT, SETTING, INTO(source_root, take_text),
     "where the sources are, if not where the command ran"},

    {"help", NULL, FOR_ALL, FLAG_ONLY, ONLY_NOTED, "show this text"},
    {"version", NULL, FOR_REPORT, FLAG_ONLY, ONLY_NOTED, "show the version"},
    {0},
};
/* clang-format on */

bool option_row_is(const struct option_row *row, const char *name)
{
    return strcmp(row->name, name) == 0;
}

const struct option_row *option_table_find(const char *name, unsigned subcommands)
{
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->subcommands & subcommands && option_row_is(row, name))
            return row;
    }
    return NULL;
}

bool option_row_takes_path(const struct option_row *row)
{
    return row->placeholder &&
           (strcmp(row->placeholder, "FILE") == 0 || strcmp(row->placeholder, "FOLDER") == 0);
}

bool options_have_flag(const struct options *options, const char *name)
{
    VEC_EACH (given, options->given) {
        if (!given->is_setting && option_row_is(given->row, name))
            return true;
    }
    return false;
}

bool options_take_given(struct options *options, struct error *error)
{
    const char *trace = getenv("ENVRACE_TRACE");
    options->trace = trace && *trace ? trace : "trace.bin";
    options->budget = DEFAULT_BUDGET_SECONDS;
    VEC_EACH (given, options->given) {
        const struct option_row *row = given->row;
        /* An unset shell variable gives an empty value. */
        if (given->value && !*given->value)
            return error_set(error, "--%s needs a value, and got an empty one", row->name);
        if (row->take && !row->take(given, (char *)options + row->field, error))
            return false;
    }
    return true;
}

char *option_word(struct arena *arena, const struct given_option *given)
{
    return given->value ? arena_format(arena, "--%s=%s", given->row->name, given->value)
                        : arena_format(arena, "--%s", given->row->name);
}

static void write_row(FILE *out, const struct option_row *row)
{
    int column = fprintf(out, "  --%s %s ", row->name, row->placeholder ? row->placeholder : "");
    for (const char *line = row->help; *line; column = 0) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "%*s%.*s\n", column <= HELP_COLUMN ? HELP_COLUMN - column : 1, "", length,
                line);
        line += length + (line[length] != '\0');
    }
}

void option_table_write_help(FILE *out, unsigned subcommand)
{
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->subcommands & subcommand && row->help)
            write_row(out, row);
    }
}
