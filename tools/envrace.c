/* `envrace` and `cargo-envrace`: picks the subcommand, and spells out the short forms. */
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "fix/solo_runs.h"
#include "launch/cargo_runner.h"
#include "launch/preload.h"
#include "launch/sandbox/entrance.h"
#include "options/option_table.h"
#include "options/settings.h"

static const char help[] =
    "usage: envrace [OPTION...] COMMAND...      short for: envrace run [OPTION...] -- COMMAND...\n"
    "       cargo envrace [OPTION...] test ...  short for: envrace run [OPTION...] -- cargo test "
    "...\n"
    "       envrace SUBCOMMAND ...\n"
    "\n"
    "Find races on environment variables between tests and threads, from one passing run.\n"
    "\n"
    "  run     record a command, run the tests involved again to prove each race, and report\n"
    "  replay  force one race's order, to see it fail or to see that a fix holds\n"
    "  why     say whether the environment can explain one test's flakiness\n"
    "  fix     write the patch that keeps racing Rust tests apart, and prove it\n"
    "  audit   list each call that writes the environment, and say which are unsound\n"
    "  report  report on traces that are already recorded; the same as envrace-report\n"
    "  pack    store symbols in a trace, so that it reports fully on another machine\n"
    "  init    set a cargo project up for CI: a baseline, settings and a workflow\n"
    "  doctor  try a known race, and say what works on this machine\n"
    "\n"
    "Start with `envrace cargo test`. `envrace SUBCOMMAND --help` lists the options, and\n"
    "their defaults can be set in Cargo.toml, under [workspace.metadata.envrace] or\n"
    "[package.metadata.envrace]. `envrace --version` gives the version, and `envrace --library`\n"
    "the path of the library, for preloading it by hand.\n"
    "\n"
    "Exit status: 0 clean, 66 races found, 3 incomplete recording or unfinished proof,\n"
    "2 bad usage or input; otherwise that of a COMMAND that failed.\n";

static const struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
} subcommands[] = {
    {"run", cmd_run},   {"replay", cmd_replay}, {"report", cmd_report},
    {"pack", cmd_pack}, {"init", cmd_init},     {"doctor", cmd_doctor},
    {"fix", cmd_fix},   {"why", cmd_why},       {"audit", cmd_audit},
};

static const struct subcommand *find_subcommand(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(name, subcommands[i].name) == 0)
            return &subcommands[i];
    return NULL;
}

static int run_subcommand(const struct subcommand *subcommand, int count, char **words)
{
    if (subcommand->run == cmd_init || subcommand->run == cmd_doctor)
        return subcommand->run(count, words);
    return settings_run(subcommand->name, subcommand->run, count, words);
}

static int run_spelt_out(const struct subcommand *subcommand, char **(*spell_out)(int *, char **),
                         int count, char **words)
{
    char **whole = spell_out(&count, words);
    int status = run_subcommand(subcommand, count, whole);
    free(whole);
    return status;
}

/* `cargo envrace why TEST` is short for `envrace why TEST -- cargo test`. */
static int run_cargo_why(const struct subcommand *why, int count, char **words)
{
    static char separator[] = "--", cargo[] = "cargo", test[] = "test";
    char *rest[] = {separator, cargo, test};
    VEC(char *) whole = {0};
    bool has_command = false;
    for (int i = 0; i < count; i++) {
        has_command |= strcmp(words[i], separator) == 0;
        VEC_PUSH(whole, words[i]);
    }
    for (size_t i = 0; !has_command && i < COUNT_OF(rest); i++)
        VEC_PUSH(whole, rest[i]);
    VEC_PUSH(whole, NULL);
    int status = run_subcommand(why, (int)whole.count - 1, whole.items);
    VEC_FREE(whole);
    return status;
}

static int run_short_form(int count, char **words, bool through_cargo)
{
    static char run[] = "run", separator[] = "--", cargo[] = "cargo";
    int options = option_table_count_leading(count, words);
    bool separated = options < count && strcmp(words[options], "--") == 0;
    if (options < count && !through_cargo && find_subcommand(words[options]))
        return complain("envrace", "options go after the subcommand: envrace %s %s ...",
                        words[options], words[0]);

    VEC(char *) arguments = {0};
    VEC_PUSH(arguments, run);
    for (int i = 0; i < count; i++) {
        if (i == options && !separated) {
            VEC_PUSH(arguments, separator);
            if (through_cargo)
                VEC_PUSH(arguments, cargo);
        }
        VEC_PUSH(arguments, words[i]);
    }
    VEC_PUSH(arguments, NULL);
    int status = settings_run(run, cmd_run, (int)arguments.count - 1, arguments.items);
    VEC_FREE(arguments);
    return status;
}

static int print_library(void)
{
    struct error error;
    char *path = preload_lasting_entry(&error);
    if (!path)
        return complain("envrace", "%s", error.message);
    puts(path);
    free(path);
    return finish_stdout("envrace", STATUS_CLEAN);
}

int main(int argc, char **argv)
{
    cargo_runner_take_over(argv);
    solo_runs_take_over(argv);
    entrance_take_over(argv);
    bool through_cargo = argc > 0 && strcmp(path_base(argv[0]), "cargo-envrace") == 0;
    /* cargo passes the subcommand's own name first. */
    int skipped = through_cargo && argc > 1 && strcmp(argv[1], "envrace") == 0 ? 2 : 1;
    int count = argc - skipped;
    char **words = argv + skipped;

    if (count <= 0) {
        fputs(help, stderr);
        return STATUS_TROUBLE;
    }
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0)
        return print_version("envrace");
    if (strcmp(words[0], "--library") == 0)
        return count == 1 ? print_library() : complain("envrace", "--library takes no argument");
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
        strcmp(words[0], "help") == 0) {
        static char help_option[] = "--help";
        const struct subcommand *topic = count > 1 ? find_subcommand(words[1]) : NULL;
        if (topic)
            return topic->run(2, (char *[]){words[1], help_option, NULL});
        fputs(help, stdout);
        return finish_stdout("envrace", STATUS_CLEAN);
    }
    const struct subcommand *subcommand = find_subcommand(words[0]);
    if (through_cargo && subcommand && subcommand->run == cmd_fix)
        return run_spelt_out(subcommand, cmd_fix_spell_out, count, words);
    if (through_cargo && subcommand && subcommand->run == cmd_audit)
        return run_spelt_out(subcommand, cmd_audit_spell_out, count, words);
    if (through_cargo && subcommand && subcommand->run == cmd_why)
        return run_cargo_why(subcommand, count, words);
    return subcommand ? run_subcommand(subcommand, count, words)
                      : run_short_form(count, words, through_cargo);
}
