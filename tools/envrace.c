/* `envrace` and `cargo-envrace`: picks the subcommand. */
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "fix/solo_runs.h"
#include "launch/cargo_runner.h"
#include "launch/preload.h"
#include "launch/sandbox/entrance.h"

static const struct subcommand *const subcommands[] = {
    &cmd_run,    &cmd_replay, &cmd_why,  &cmd_fix,    &cmd_audit,
    &cmd_report, &cmd_pack,   &cmd_init, &cmd_doctor,
};

static void write_help(FILE *out)
{
    fputs("usage: envrace [OPTION...] COMMAND...      short for: envrace run [OPTION...] -- "
          "COMMAND...\n"
          "       cargo envrace [OPTION...] test ...  short for: envrace run [OPTION...] -- "
          "cargo test ...\n"
          "       envrace SUBCOMMAND ...\n"
          "\n"
          "Find races on environment variables between tests and threads, from one passing run.\n"
          "\n",
          out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-7s %s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\n"
          "Start with `envrace cargo test`. `envrace SUBCOMMAND --help` lists the options, and\n"
          "their defaults can be set in Cargo.toml, under [workspace.metadata.envrace] or\n"
          "[package.metadata.envrace]. `envrace --version` gives the version, and `envrace "
          "--library`\n"
          "the path of the library, for preloading it by hand.\n"
          "\n"
          "Exit status: 0 clean, 66 races found, 3 incomplete recording or unfinished proof,\n"
          "2 bad usage or input; otherwise that of a COMMAND that failed.\n",
          out);
}

static const struct subcommand *find_subcommand(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(subcommands); i++)
        if (strcmp(name, subcommands[i]->name) == 0)
            return subcommands[i];
    return NULL;
}

static int run(const struct subcommand *subcommand, bool through_cargo, char **words)
{
    char *name = must_format("envrace %s", subcommand->name);
    int status = subcommand_run(subcommand, name, through_cargo, words);
    free(name);
    return status;
}

static int run_short_form(bool through_cargo, char **words)
{
    const char *first = *subcommand_skip_options(&cmd_run, words);
    if (!through_cargo && find_subcommand(first))
        return complain("envrace", "options go after the subcommand: envrace %s %s ...", first,
                        words[0]);
    return run(&cmd_run, through_cargo, words);
}

static int print_help(const struct subcommand *topic)
{
    static char help_option[] = "--help";
    if (topic)
        return run(topic, false, (char *[]){help_option, NULL});
    write_help(stdout);
    return finish_stdout("envrace", STATUS_CLEAN);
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
    if (argc <= skipped) {
        write_help(stderr);
        return STATUS_TROUBLE;
    }
    char **words = argv + skipped;
    survive_closed_pipes();
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0)
        return print_version("envrace");
    if (strcmp(words[0], "--library") == 0)
        return words[1] ? complain("envrace", "--library takes no argument") : print_library();
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
        strcmp(words[0], "help") == 0)
        return print_help(find_subcommand(words[1]));
    const struct subcommand *subcommand = find_subcommand(words[0]);
    if (!subcommand)
        return run_short_form(through_cargo, words);
    /* The cargo form of `run` is the short one. */
    return run(subcommand, through_cargo && subcommand != &cmd_run, words + 1);
}
