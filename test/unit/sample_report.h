/* A report built by hand, for testing the formats without a trace. */
#ifndef ENVRACE_TEST_SAMPLE_REPORT_H
#define ENVRACE_TEST_SAMPLE_REPORT_H

#include "check.h"
#include "output/output.h"

#define TEXTS(...)                                                                                 \
    sample_texts(report, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static inline struct texts sample_texts(struct report *report, const char **items, size_t count)
{
    return (struct texts){
        (const char **)arena_copy(&report->arena, (const void *)items, count, sizeof *items),
        count};
}

static const struct frame sample_set[] = {
    {.function = "std::env::set_var", .file = "/rustc/library/std/src/env.rs", .line = 358},
    {"app::server::talks_to_daemon", "/app/src/server.rs", 20, 5, .is_user = true},
    {"app::server::talks_to_daemon::{{closure}}", "/app/src/server.rs", 19, 21, .is_user = true},
    {.function = "test::run_test", .module = "/app/target/app"},
};
static const struct frame sample_read[] = {
    {"app::config::socket_path", "/app/src/config.rs", 3, 9, .is_user = true},
    {"app::server::talks_to_daemon", "/app/src/server.rs", 23, 5, .is_user = true},
};
static const struct frame sample_locked_set[] = {
    {"app::runner::honours_socket_override", "/app/src/runner.rs", 11, 5, .is_user = true},
};

static inline struct report_access sample_access(const char *op, const char *test,
                                                 const struct frame *stack, size_t depth)
{
    return (struct report_access){.op = op,
                                  .writes = strcmp(op, "getenv") != 0,
                                  .variable = "APP_SOCKET",
                                  .test = test,
                                  .thread = test,
                                  .party = test,
                                  .stack = stack,
                                  .depth = depth,
                                  .count = 1};
}

/* One finding, in a complete recording. Release it with sample_free(). */
static inline struct report *sample_report(void)
{
    static const char server[] = "server::talks_to_daemon";
    static const char runner[] = "runner::honours_socket_override";
    struct report *report = must_allocate(1, sizeof *report);
    *report =
        (struct report){.complete = true, .guarded_variables = 4, .tests = 268, .processes = 3};
    VEC_PUSH(report->runs, (struct report_run){"trace.bin", 1, "cargo test", "/app", "glibc 2.36"});

    struct report_access accesses[] = {
        sample_access("setenv", server, sample_set, COUNT_OF(sample_set)),
        sample_access("getenv", server, sample_read, COUNT_OF(sample_read)),
        sample_access("setenv", runner, sample_locked_set, COUNT_OF(sample_locked_set)),
    };
    accesses[2].locks = TEXTS("runner::ENV_LOCK");
    struct finding finding = {
        .id = "3f9a1c",
        .evidence = EVIDENCE_CONFIRMED,
        .variable = "APP_SOCKET",
        .variables = TEXTS("APP_SOCKET"),
        .program = "/app/target/app",
        .title = "APP_SOCKET is written by two tests that share no lock",
        .risk = "wrong value; no crash, because every access goes through std::env",
        .fix = "hold runner::ENV_LOCK in talks_to_daemon, or pass the value in",
        .replay = "envrace replay 3f9a1c -- cargo test",
        .accesses = arena_copy(&report->arena, accesses, COUNT_OF(accesses), sizeof *accesses),
        .access_count = COUNT_OF(accesses),
        .parties = TEXTS(runner, server),
        .users = TEXTS("config::locked_reader", runner, server),
    };
    VEC_PUSH(report->findings, finding);
    return report;
}

/* Make the first finding one of a writer and READERS readers, of which LISTED have accesses. */
static inline void sample_crowd(struct report *report, size_t readers, size_t listed)
{
    struct finding *finding = report->findings.items;
    finding->accesses = arena_allocate(&report->arena, listed + 1, sizeof *finding->accesses);
    finding->access_count = listed + 1;
    finding->parties.items =
        (const char **)arena_allocate(&report->arena, readers + 1, sizeof(char *));
    finding->parties.count = readers + 1;
    finding->accesses[0] = sample_access("setenv", "writer", sample_locked_set, 1);
    finding->parties.items[readers] = "writer";
    for (size_t i = 0; i < readers; i++) {
        finding->parties.items[i] = arena_format(&report->arena, "reader_%02zu", i);
        if (i < listed)
            finding->accesses[i + 1] =
                sample_access("getenv", finding->parties.items[i], sample_read, 1);
    }
    finding->users = finding->parties;
}

static inline const char *sample_print(struct report *report, output_writer *write,
                                       struct output_options options)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    write(out, report, &options);
    fclose(out);
    const char *kept = arena_text(&report->arena, text);
    free(text);
    return kept;
}

static inline void sample_free(struct report *report)
{
    VEC_FREE(report->findings);
    VEC_FREE(report->suspects);
    VEC_FREE(report->guarded);
    VEC_FREE(report->accepted);
    VEC_FREE(report->variables);
    VEC_FREE(report->runs);
    VEC_FREE(report->programs);
    VEC_FREE(report->blind_spots);
    VEC_FREE(report->warnings);
    VEC_FREE(report->notes);
    arena_free(&report->arena);
    free(report);
}

#endif
