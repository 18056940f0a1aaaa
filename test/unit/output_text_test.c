#include "output/labels.h"
#include "sample_report.h"

static const struct output_options plain;

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void lays_out_a_finding(void)
{
    struct report *report = sample_report();
    CHECK_STR(sample_print(report, text_write, plain),
              "race 3f9a1c: APP_SOCKET is written by two tests that share no lock   [confirmed]\n"
              "\n"
              "  server::talks_to_daemon               holds no lock\n"
              "    set   src/server.rs:20\n"
              "    read  src/config.rs:3  socket_path  <- src/server.rs:23\n"
              "  runner::honours_socket_override       holds runner::ENV_LOCK\n"
              "    set   src/runner.rs:11\n"
              "\n"
              "  risk    wrong value; no crash, because every access goes through std::env\n"
              "  fix     hold runner::ENV_LOCK in talks_to_daemon, or pass the value in\n"
              "  replay  envrace replay 3f9a1c -- cargo test\n"
              "\n"
              "next, for a patch: envrace fix -- cargo test\n"
              "run 1 of trace.bin: cargo test\n"
              "1 race; 4 variables guarded; 268 tests, 3 processes, no events lost\n");
    CHECK_CONTAINS(sample_print(report, text_write, (struct output_options){.verbose = true}),
                   "    set   src/server.rs:20\n"
                   "          #1  app::server::talks_to_daemon  src/server.rs:20\n"
                   "    read  ");
    CHECK_CONTAINS(sample_print(report, text_write, (struct output_options){.color = true}),
                   "\033[1;31mrace 3f9a1c:\033[0m");
    sample_free(report);
}

static void folds_a_crowd(void)
{
    struct report *report = sample_report();
    sample_crowd(report, 40, 10);
    const char *text = sample_print(report, text_write, plain);
    CHECK_EQ(occurrences(text, "    read  "), 1);
    CHECK_CONTAINS(text, "  reader_00 and 39 more ");
    text = sample_print(report, text_write, (struct output_options){.verbose = true});
    CHECK_EQ(occurrences(text, "app::config::socket_path"), 1);
    CHECK_CONTAINS(text, "    likewise: reader_01, reader_02, ");
    CHECK_CONTAINS(text, " reader_39\n");
    sample_free(report);
}

static void shows_the_pair_of_a_scattered_crowd_and_counts_the_rest(void)
{
    struct report *report = sample_report();
    struct frame frames[6];
    sample_crowd(report, COUNT_OF(frames), COUNT_OF(frames));
    for (unsigned i = 0; i < COUNT_OF(frames); i++) {
        frames[i] = (struct frame){"app::load", "/app/src/a.rs", i + 1, .is_user = true};
        report->findings.items->accesses[i + 1].stack = &frames[i];
    }
    const char *text = sample_print(report, text_write, plain);
    CHECK_CONTAINS(text, " by 7 tests ");
    CHECK_CONTAINS(text, "    read  src/a.rs:1  load\n"
                         "  and 5 more readers: src/a.rs:2, src/a.rs:3, src/a.rs:4, ...\n");
    sample_free(report);
}

static void finds_the_users_line_above_a_dependency_without_lines(void)
{
    static const struct frame frames[] = {{.function = "dirs_sys::home_dir", .is_user = true},
                                          {.function = "dirs::home_dir", .is_user = true},
                                          {"app::place", "/app/src/lib.rs", 9, .is_user = true}};
    struct report *report = sample_report();
    struct labels labels = {report, &plain, {0}};
    struct report_access access = sample_access("getenv", "reads", frames, COUNT_OF(frames));
    CHECK_STR(labels_call_site(&labels, &access), "src/lib.rs:9  place");
    CHECK_STR(labels_call_path(&labels, &access), "dirs_sys::home_dir  <- src/lib.rs:9");
    arena_free(&labels.arena);
    sample_free(report);
}

static void shows_locks_by_line_when_they_differ(void)
{
    struct report *report = sample_report();
    report->findings.items->accesses[0].locks = TEXTS("LOCK");
    const char *text = sample_print(report, text_write, plain);
    CHECK_CONTAINS(text, "  server::talks_to_daemon\n    set   src/server.rs:20  (holds LOCK)\n");
    CHECK_CONTAINS(text, "src/server.rs:23  (holds no lock)\n");
    sample_free(report);
}

static void falls_back_to_names_and_then_addresses(void)
{
    static const struct frame named[] = {{.module = "/lib/libc.so.6"}, {.function = "load"}};
    static const struct frame raw[] = {{.module = "/app/target/debug/deps/app", .address = 0x1f0},
                                       {.function = "__libc_start_main"}};
    struct report *report = sample_report();
    struct report_access *accesses = report->findings.items->accesses;
    accesses[0] = sample_access("setenv", "one", named, 2);
    accesses[1] = sample_access("getenv", "one", raw, 2);
    accesses[2].depth = 0;
    report->findings.items->language = LANGUAGE_C;
    causes_find(report);
    const char *text = sample_print(report, text_write, plain);
    CHECK_CONTAINS(text, "    set   load\n    read  app+0x1f0\n");
    CHECK_CONTAINS(text, "    set   (no stack)\n");
    CHECK_CONTAINS(text, "for source lines, build with -g");
    sample_free(report);
}

static void gives_verdicts(void)
{
    struct report *report = sample_report();
    struct finding other = *report->findings.items;
    other.doubt = "the lock may be another test's";
    other.replay = "envrace cargo test";
    VEC_PUSH(report->suspects, other);
    VEC_PUSH(report->suspects, other);
    other.guard = "app::LOCK";
    VEC_PUSH(report->guarded, other);
    other = *report->findings.items;
    other.verdict = VERDICT_UNDECIDED;
    other.reason = "the budget ran out";
    other.program = "/app/target/other";
    VEC_PUSH(report->findings, other);
    report->unnoticed = "HOME may be read unseen";
    report->findings.items->fails = true;
    report->findings.items->failing_test = "a_test";
    report->findings.items->failure = "assertion failed\r\n\tleft: 1\n\n";
    causes_find(report);

    const char *text = sample_print(report, text_write, plain);
    CHECK_EQ(occurrences(text, "suspect 3f9a1c"), 1);
    CHECK_CONTAINS(text, "another test's\n");
    CHECK(!strstr(text, "guarded 3f9a1c") && !strstr(text, report->unnoticed));
    const char *whole = sample_print(report, text_write, (struct output_options){.verbose = true});
    CHECK_CONTAINS(whole,
                   "guarded 3f9a1c: APP_SOCKET, by app::LOCK, though not against race 3f9a1c\n");
    CHECK_CONTAINS(whole, report->unnoticed);
    CHECK_CONTAINS(text, "undecided: the budget ran out\n");
    CHECK_CONTAINS(text, "  fails   a_test, when this order is forced:\n"
                         "          | assertion failed\n          |  left: 1\n  risk");
    sample_free(report);
}

static void never_calls_a_blind_run_clean(void)
{
    output_writer *const writers[] = {text_write, json_write, github_write, junit_write,
                                      html_write};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        struct report *report = sample_clean_report();
        CHECK_CONTAINS(sample_print(report, writers[i], plain), "no races");
        report->processes = 0;
        CHECK(!strstr(sample_print(report, writers[i], plain), "no races"));
        report->processes = 1;
        report->complete = false;
        VEC_PUSH(report->blind_spots, "nothing attached");
        const char *text = sample_print(report, writers[i], plain);
        CHECK(!strstr(text, "no races"));
        CHECK_CONTAINS(text, "nothing attached");
        CHECK_CONTAINS(text, "incomplete");
        sample_free(report);
    }
}

static void makes_names_inert(void)
{
    static const char *const cases[][2] = {
        {"app::tests::gr\xc3\xbcn_\xf0\x9f\xa6\x80", "app::tests::gr\xc3\xbcn_\xf0\x9f\xa6\x80"},
        {"\033[31m\r\n\x7f", "\\x1b[31m\\x0d\\x0a\\x7f"},
        {"\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xef\xbf\xbf", "\\u{009b}\\u{202e}\\u{202c}\\u{ffff}"},
        {"\xff\xc0\xaf\xed\xa0\x80\xe2\x82", "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
        {"::error::x", "\\x3a:error::x"},
        {" \xc2\xa0::error::x", " \xc2\xa0\\x3a:error::x"},
        {"a ##[error]b ###vso[task]", "a \\x23#[error]b #\\x23#vso[task]"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_STR(inert_line(&arena, cases[i][0]), cases[i][1]);
        CHECK_STR(inert_line(&arena, cases[i][1]), cases[i][1]);
    }
    arena_free(&arena);
}

/* Failure messages and reasons come from the tests' own output, so no scenario covers all. */
static void no_format_passes_on_a_hostile_string(void)
{
    static const char bad[] =
        "::stop::\033[2J\xff\xe2\x80\xae\xe2\x80\xac\n::add::##[error]</script><!--]]>";
    static const struct frame frame = {bad, bad, 1, 1, bad, .is_user = true};
    output_writer *const writers[] = {text_write,   json_write,  sarif_write,
                                      github_write, junit_write, html_write};
    struct report *report = sample_report();
    struct texts names = TEXTS(bad);
    struct report_access access = {bad,
                                   true,
                                   bad,
                                   bad,
                                   bad,
                                   bad,
                                   bad,
                                   bad,
                                   names,
                                   names,
                                   .stack = &frame,
                                   .depth = 1,
                                   .count = 2,
                                   .crashed = true};
    struct lock_ref lock = {bad, STYLE_SERIAL, bad, .certain = true};
    struct member member = {bad, bad, true, false, true, false, names, {&lock, 1}, &access, NULL};
    access.held = member.locks;
    struct finding finding = {"3f9a1c",
                              RACE_MEMORY,
                              .variable = bad,
                              .variables = TEXTS(bad, bad),
                              .program = bad,
                              .title = bad,
                              .risk = bad,
                              .elsewhere = bad,
                              .fix = bad,
                              .doubt = bad,
                              .replay = bad,
                              .write = &access,
                              .other = &access,
                              .members = &member,
                              .member_count = 1,
                              .accesses = &access,
                              .access_count = 1,
                              .parties = names,
                              .users = names,
                              .child_read = &access,
                              .verdict = VERDICT_UNDECIDED,
                              .guard = bad,
                              .reason = bad,
                              .fails = true,
                              .failing_test = bad,
                              .failure = bad};
    struct timeline_event event = {1, true, access, true};
    struct timeline_lane lane = {bad, 0, 2, 1, 2, &event, 1};
    report->findings.items[0] = finding;
    report->runs.items[0] = (struct report_run){bad, 1, bad, bad, bad, false};
    VEC_PUSH(report->suspects, finding);
    VEC_PUSH(report->guarded, finding);
    VEC_PUSH(report->accepted, finding);
    VEC_PUSH(report->variables, (struct variable_use){bad, bad, VARIABLE_RACY, names, &lane, 1});
    VEC_PUSH(report->blind_spots, bad);
    VEC_PUSH(report->warnings, bad);
    VEC_PUSH(report->notes, bad);
    VEC_PUSH(report->findings, finding);
    causes_find(report);

    for (size_t i = 0; i < 4 * COUNT_OF(writers); i++) {
        output_writer *write = writers[i / 4];
        const char *text = sample_print(
            report, write, (struct output_options){.verbose = i & 1, .variables = i & 2});
        CHECK_CONTAINS(text, "stop");
        CHECK(!strpbrk(text, "\033\xff\xe2"));
        CHECK(!strstr(text, "##["));
        for (const char *line = text; line; line = strchr(line, '\n')) {
            line += strspn(line, " \n");
            CHECK(!starts_with(line, "::stop") && !starts_with(line, "::add"));
        }
        if (write == html_write || write == junit_write) {
            CHECK_EQ(occurrences(text, "</script>"), write == html_write ? 2 : 0);
            CHECK(!strstr(text, "<!--"));
        }
    }
    sample_free(report);
}

static void shortens_function_names(void)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"app::config::load::{{closure}}", "load"},
        {"app::config::load::{closure#0}", "load"},
        {"<app::Guard as core::ops::Drop>::drop", "drop"},
        {"app::run::<fn() -> u8>", "run"},
        {"int (anonymous namespace)::Config<int>::load(char const*) const", "load"},
        {"{{closure}}", "{{closure}}"},
    };
    struct labels labels = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_STR(labels_short_function(&labels, cases[i][0]), cases[i][1]);
    CHECK_STR(path_below("/app/./src/a.rs", "/app/"), "src/a.rs");
    CHECK_STR(path_below("/apple/a.rs", "/app"), NULL);
    arena_free(&labels.arena);
}

int main(void)
{
    unsetenv("COLUMNS");
    RUN(lays_out_a_finding);
    RUN(folds_a_crowd);
    RUN(shows_the_pair_of_a_scattered_crowd_and_counts_the_rest);
    RUN(finds_the_users_line_above_a_dependency_without_lines);
    RUN(shows_locks_by_line_when_they_differ);
    RUN(falls_back_to_names_and_then_addresses);
    RUN(gives_verdicts);
    RUN(never_calls_a_blind_run_clean);
    RUN(makes_names_inert);
    RUN(no_format_passes_on_a_hostile_string);
    RUN(shortens_function_names);
    return check_status();
}
