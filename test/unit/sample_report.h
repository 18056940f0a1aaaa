/* A report built by hand, for testing the formats without a trace. */
#ifndef ENVRACE_TEST_SAMPLE_REPORT_H
#define ENVRACE_TEST_SAMPLE_REPORT_H

#include "check.h"
#include "output/output.h"
#include "report/causes.h"
#include "report/findings/sentences.h"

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
    {.function = "test::run_test", .module = "/app/target/debug/deps/app"},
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

static inline void sample_hold(struct report *report, struct report_access *access,
                               struct lock_ref lock)
{
    access->held = (struct lock_refs){arena_copy(&report->arena, &lock, 1, sizeof lock), 1};
    access->locks = sentences_locks(&report->arena, &access->held, true);
    access->doubtful_locks = sentences_locks(&report->arena, &access->held, false);
}

static inline struct lock_ref sample_lock(const char *name)
{
    return (struct lock_ref){.name = name, .certain = true, .is_users = true};
}

/* Give FINDING these ACCESSES, grouped by party and the writer's first, and what follows from them.
 */
static inline void sample_fill(struct report *report, struct finding *finding,
                               const struct report_access *accesses, size_t count)
{
    struct arena *arena = &report->arena;
    text_list parties = {0};
    finding->accesses = arena_copy(arena, accesses, count, sizeof *accesses);
    finding->access_count = count;
    finding->members = arena_allocate(arena, count, sizeof *finding->members);
    finding->member_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct report_access *access = &finding->accesses[i];
        access->variable = finding->variable;
        if (i && strcmp(access->party, access[-1].party) == 0)
            continue;
        VEC_PUSH(parties, access->party);
        finding->members[finding->member_count++] =
            (struct member){.party = access->party,
                            .test = access->test,
                            .racing = true,
                            .writes = access->writes,
                            .changes = access->writes ? finding->variables : (struct texts){0},
                            .locks = access->held,
                            .access = access};
    }
    finding->write = finding->members[0].access;
    finding->other = finding->members[1].access;
    finding->parties = finding->users = describe_texts(arena, &parties);
}

/* Add a confirmed race of a Rust suite. The result lasts until the next is added. */
static inline struct finding *sample_race(struct report *report, const char *id,
                                          const char *variable,
                                          const struct report_access *accesses, size_t count)
{
    struct finding finding = {
        .evidence = EVIDENCE_CONFIRMED,
        .variable = variable,
        .variables = TEXTS(variable),
        .program = "/app/target/debug/deps/app",
        .language = LANGUAGE_RUST,
        .libc = "glibc 2.36",
        .write_in_std = true,
        .other_in_std = true,
        .replay = arena_format(&report->arena, "envrace replay %s -- cargo test", id)};
    snprintf(finding.id, sizeof finding.id, "%s", id);
    sample_fill(report, &finding, accesses, count);
    VEC_PUSH(report->findings, finding);
    return &VEC_LAST(report->findings);
}

/* Make the sentences and the causes anew, after a change to the facts. */
static inline void sample_word(struct report *report)
{
    VEC_EACH (finding, report->findings)
        sentences_explain(&report->arena, finding);
    VEC_EACH (suspect, report->suspects)
        sentences_explain(&report->arena, suspect);
    causes_find(report);
}

/* A complete recording with no finding. Release it with sample_free(). */
static inline struct report *sample_clean_report(void)
{
    struct report *report = must_allocate(1, sizeof *report);
    *report =
        (struct report){.complete = true, .guarded_variables = 4, .tests = 268, .processes = 3};
    VEC_PUSH(report->runs, (struct report_run){.trace = "trace.bin",
                                               .number = 1,
                                               .command = "cargo test",
                                               .folder = "/app",
                                               .libc = "glibc 2.36"});
    return report;
}

/* Likewise with one finding. */
static inline struct report *sample_report(void)
{
    static const char server[] = "server::talks_to_daemon";
    static const char runner[] = "runner::honours_socket_override";
    struct report *report = sample_clean_report();
    struct report_access accesses[] = {
        sample_access("setenv", server, sample_set, COUNT_OF(sample_set)),
        sample_access("getenv", server, sample_read, COUNT_OF(sample_read)),
        sample_access("setenv", runner, sample_locked_set, COUNT_OF(sample_locked_set)),
    };
    sample_hold(report, &accesses[2], sample_lock("runner::ENV_LOCK"));
    sample_race(report, "3f9a1c", "APP_SOCKET", accesses, COUNT_OF(accesses))->users =
        TEXTS("config::locked_reader", runner, server);
    sample_word(report);
    return report;
}

/* Make the first finding one of a writer and READERS readers, of which LISTED have accesses. */
static inline void sample_crowd(struct report *report, size_t readers, size_t listed)
{
    struct report_access *accesses = arena_allocate(&report->arena, readers + 1, sizeof *accesses);
    accesses[0] = sample_access("setenv", "writer", sample_locked_set, 1);
    for (size_t i = 0; i < readers; i++)
        accesses[i + 1] = sample_access("getenv", arena_format(&report->arena, "reader_%02zu", i),
                                        sample_read, 1);
    sample_fill(report, report->findings.items, accesses, readers + 1);
    report->findings.items->access_count = listed + 1;
    sample_word(report);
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
