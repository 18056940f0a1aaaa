#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "launch/cargo_runner.h"
#include "launch/preload.h"
#include "launch/process.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares none */

static struct arena texts;
static const char *folder;
static char cargo[] = "cargo", *const cargo_command[] = {cargo, NULL};

/* The output of SCRIPT, which must succeed. */
static const char *shell(const char *script, const struct environment *environment)
{
    char *arguments[] = {arena_text(&texts, "sh"), arena_text(&texts, "-ec"),
                         arena_text(&texts, script), NULL};
    struct process_request request = {.arguments = arguments,
                                      .quiet = true,
                                      .environment =
                                          environment ? environment->entries.items : environ};
    struct process_result result;
    struct error error;
    REQUIRE(process_run(&request, &result, &error));
    if (!CHECK_EQ(result.status, 0))
        fputs(result.output, stderr);
    const char *output = arena_text(&texts, result.output);
    free(result.output);
    return output;
}

static const char *make_library(const char *subfolder)
{
    const char *path =
        arena_format(&texts, "%s/%s/%s", folder, subfolder, system_loader.library_name);
    shell(arena_format(&texts, "mkdir -p '%s'; : >'%s'", subfolder, path), NULL);
    return path;
}

static void edits_an_environment(void)
{
    char first[] = "A=1", longer[] = "AB=2", again[] = "A=3",
         *from[] = {first, longer, again, NULL};
    struct environment environment = {0};
    environment_copy(&environment, from);
    environment_set(&environment, "A", environment_get(&environment, "A"));
    CHECK_EQ(environment.entries.count, 2);
    CHECK_STR(environment_get(&environment, "A"), "1");
    environment_unset(&environment, "A");
    CHECK_STR(environment_get(&environment, "A"), NULL);
    CHECK_STR(environment.entries.items[0], "AB=2");
    CHECK_STR(environment.entries.items[1], NULL);
    environment_free(&environment);
}

static void finds_the_library_in_order(void)
{
    char *own = system_own_path();
    shell(arena_format(&texts, "mkdir bin; cp '%s' bin/tool", own), NULL);
    free(own);
    const char *installed = make_library("lib");
    CHECK_STR(shell("bin/tool find", NULL), installed);
    const char *beside = make_library("bin");
    CHECK_STR(shell("ln -s bin/tool link; ./link find", NULL), beside);
    CHECK_STR(shell("ENVRACE_LIBRARY=$(echo lib/*) bin/tool find", NULL), installed);
    CHECK_CONTAINS(shell("ENVRACE_LIBRARY=lib bin/tool find", NULL), "not a readable file");
}

static void keeps_other_preloads_and_links_an_awkward_path(void)
{
    struct environment environment = {0};
    struct error error;
    const char *variable = system_loader.variable, *plain = make_library("plain");
    setenv("ENVRACE_LIBRARY", plain, 1);
    environment_set(&environment, variable,
                    arena_format(&texts, "/x/one.so:./%s::two.so", system_loader.library_name));
    CHECK(preload_arrange(&environment, cargo_command, folder, &error));
    CHECK_STR(environment_get(&environment, variable),
              arena_format(&texts, "%s:/x/one.so:two.so", plain));

    char target[PATH_MAX];
    const char *awkward = make_library("a b:c");
    setenv("ENVRACE_LIBRARY", awkward, 1);
    environment_unset(&environment, variable);
    CHECK(preload_arrange(&environment, cargo_command, folder, &error));
    CHECK(preload_arrange(&environment, cargo_command, folder, &error));
    CHECK(!strpbrk(environment_get(&environment, variable), " :"));
    CHECK_STR(realpath(environment_get(&environment, variable), target), awkward);
    CHECK(!preload_arrange(&environment, cargo_command, "a b:c", &error));
    CHECK_CONTAINS(error.message, "TMPDIR");
    environment_free(&environment);
    unsetenv("ENVRACE_LIBRARY");
}

/* The variable is never in cargo's environment, as on a Mac below a shell. */
static const char crate[] =
    "mkdir src; cat >Cargo.toml <<END\n"
    "package = { name = 'probe', edition = '2024' }\n"
    "workspace = {}\n"
    "END\n"
    "doctest='/// ```\n"
    "/// assert_eq!(std::env::var(\"INSERTED\").unwrap(), \"it'\\''s here\");\n"
    "/// assert!(std::env::var(\"SHARED\").is_err());\n"
    "/// unsafe { std::env::set_var(\"SHARED\", \"1\") };\n"
    "/// ```'\n"
    "cat >src/lib.rs <<END\n"
    "$doctest\npub fn one() {}\n$doctest\npub fn two() {}\n"
    "#[test] fn shows() { for v in [\"INSERTED\", \"OWN\"] { println!(\"{:?}\", std::env::var(v)) "
    "} }\n"
    "END\n";

static const char *cargo_test(const char *arguments, const char *users_runner)
{
    const char *name = shell("printf CARGO_TARGET_%s_RUNNER "
                             "$(rustc -vV | sed -n 's/^host: //p' | tr a-z- A-Z_)",
                             NULL);
    struct system_loader loader = {.variable = "INSERTED", .cargo_runner_variable = name};
    struct environment environment = {0};
    struct error error;
    environment_copy(&environment, environ);
    environment_set(&environment, "CARGO_TARGET_DIR", "target");
    if (users_runner)
        environment_set(&environment, name, users_runner);
    CHECK(preload_add_runner(&loader, &environment, cargo_command, "it's here", folder, &error));
    const char *output = shell(arena_format(&texts,
                                            "cargo test --offline %s -- --nocapture "
                                            "--test-threads=1",
                                            arguments),
                               &environment);
    environment_free(&environment);
    return output;
}

static void runner_reaches_tests_and_respects_the_users_own(void)
{
    shell(crate, NULL);
    const char *output = cargo_test("", NULL);
    CHECK_CONTAINS(output, "Ok(\"it's here\")\nErr(NotPresent)");
    CHECK_CONTAINS(output, "2 passed");
    CHECK_CONTAINS(cargo_test("--lib", "env OWN=variable"), "Ok(\"it's here\")\nOk(\"variable\")");
    shell("mkdir .cargo; echo \"target.'cfg(all())'.runner = 'env OWN=file'\" >.cargo/config.toml",
          NULL);
    CHECK_CONTAINS(cargo_test("--lib", NULL), "Ok(\"file\")");
}

static void explains_absence(void)
{
    char *explanation = preload_explain_absence(cargo_command);
    CHECK_CONTAINS(explanation, "cargo did not load libenvrace");
    free(explanation);
}

static int print_library(void)
{
    struct error error;
    char *library = preload_find_library(NULL, &error);
    fputs(library ? library : error.message, stdout);
    free(library);
    return 0;
}

int main(int argc, char **argv)
{
    cargo_runner_take_over(argv);
    if (argc > 1)
        return print_library();
    char pattern[] = "/tmp/envrace-test-XXXXXX", real[PATH_MAX];
    REQUIRE(mkdtemp(pattern) && realpath(pattern, real) && chdir(real) == 0);
    folder = real;
    unsetenv("ENVRACE_LIBRARY");
    RUN(edits_an_environment);
    RUN(finds_the_library_in_order);
    RUN(keeps_other_preloads_and_links_an_awkward_path);
    RUN(explains_absence);
    bool has_cargo = *shell("command -v cargo || true", NULL);
    if (has_cargo)
        RUN(runner_reaches_tests_and_respects_the_users_own);
    shell(arena_format(&texts, "cd /; rm -r '%s'", real), NULL);
    folder = NULL;
    arena_free(&texts);
    if (!has_cargo && check_status() == EXIT_SUCCESS)
        check_skip("cargo is missing");
    return check_status();
}
