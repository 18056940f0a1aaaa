/* Which races share a cause, what is advised, and how both are shown. */
#include <unistd.h>

#include "output/inert.h"
#include "report/findings/members.h"
#include "sample_report.h"

static const struct output_options plain;

static struct report_access writer(const char *test)
{
    return sample_access("setenv", test, sample_locked_set, 1);
}

static struct report_access reader(const char *test)
{
    return sample_access("getenv", test, sample_read, 1);
}

static struct report_access holding(struct report *report, struct report_access access,
                                    struct lock_ref lock)
{
    sample_hold(report, &access, lock);
    return access;
}

static struct finding *add_race(struct report *report, const char *variable,
                                struct report_access write, struct report_access other)
{
    const char *id = arena_format(&report->arena, "%06zx", report->findings.count + 1);
    return sample_race(report, id, variable, (struct report_access[]){write, other}, 2);
}

static void make_latent(struct finding *race, size_t orders)
{
    race->verdict = VERDICT_CONFIRMED;
    race->latent = true;
    race->orders_tried = orders;
}

static void make_failing(struct finding *race, const struct failing_test *tests, size_t count)
{
    race->verdict = VERDICT_CONFIRMED;
    race->fails = true;
    race->failing_test = tests->test;
    race->failure = tests->failure;
    race->failing_tests = tests;
    race->failing_test_count = count;
    race->trials = tests->trials;
}

static const char *advice(struct report *report)
{
    sample_word(report);
    REQUIRE(report->cause_count == 1);
    return report->causes->advice;
}

static void groups_by_the_change_that_cures(void)
{
    struct report *report = sample_clean_report();
    struct lock_ref lock = sample_lock("ENV_LOCK");
    add_race(report, "A", holding(report, writer("sets_a"), lock), reader("reads_a"));
    add_race(report, "B", holding(report, writer("sets_b"), lock), reader("reads_b"));
    add_race(report, "C", writer("sets_c_and_d"), reader("reads_c"));
    add_race(report, "D", writer("sets_c_and_d"), reader("reads_d"));
    add_race(report, "E", writer("sets_e"), reader("reads_d"));
    add_race(report, "A", writer("leaves_a"), reader("reads_a"))->kind = RACE_LEAK;
    add_race(report, "C", writer("sets_c_and_d"), reader("reads_c"))->program = "/app/other";
    report->locks = &(struct suite_lock){.program = "/app/target/debug/deps/app",
                                         .lock = lock,
                                         .holders = TEXTS("sets_a", "sets_b")};
    report->lock_count = 1;
    sample_word(report);

    static const size_t sizes[] = {2, 2, 1, 1, 1};
    REQUIRE(CHECK_EQ(report->cause_count, COUNT_OF(sizes)));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        CHECK_EQ(report->causes[i].race_count, sizes[i]);
    CHECK_STR(report->causes[0].advice,
              "hold ENV_LOCK in reads_a and reads_b, or pass the value in");
    CHECK_CONTAINS(report->causes[2].advice, "hold ENV_LOCK in sets_e and reads_d");
    CHECK_CONTAINS(report->causes[3].advice, "restore A before leaves_a ends");
    CHECK_CONTAINS(report->causes[4].advice, "hold one static Mutex");
    sample_free(report);
}

static void a_race_and_a_leak_by_one_write_are_one_cause(void)
{
    struct report *report = sample_clean_report();
    add_race(report, "A", writer("w"), reader("r"))->kind = RACE_LEAK;
    add_race(report, "A", writer("w"), reader("r"));
    CHECK_CONTAINS(advice(report),
                   " in both w and r, or pass the value in; also restore A before w ends");
    CHECK_CONTAINS(report->causes->title, "share no lock, and left changed");
    const char *text = sample_print(report, text_write, (struct output_options){.verbose = true});
    CHECK(!strstr(text, "a lock does not help"));
    CHECK_CONTAINS(text, "          restore: w  src/runner.rs:11\n");
    CHECK_CONTAINS(strstr(sample_print(report, json_write, plain), "\"restore_sites\""),
                   "\"need\": \"restore\"");
    sample_free(report);
}

static void a_cause_rules_out_no_risk_that_one_of_its_races_has(void)
{
    struct report *report = sample_clean_report();
    add_race(report, "A", writer("w"), reader("r"))->hazard = HAZARD_WRONG_VALUE;
    struct finding *in_c = add_race(report, "B", writer("w"), reader("r"));
    in_c->kind = RACE_MEMORY;
    in_c->other_in_std = false;
    sample_word(report);
    CHECK_STR(report->causes->risk, "wrong value");
    in_c->hazard = HAZARD_CRASH;
    sample_word(report);
    CHECK_CONTAINS(report->causes->risk, "a crash on glibc");
    sample_free(report);
}

static void a_memory_race_counts_each_writer_that_it_could_be_pinned_on(void)
{
    struct report *report = sample_clean_report();
    struct lock_ref lock = sample_lock("ENV_LOCK");
    struct report_access accesses[] = {writer("w1"), holding(report, reader("r"), lock),
                                       writer("w2"), holding(report, writer("locked"), lock)};
    add_race(report, "A", writer("w1"), accesses[1]);
    struct finding *race = sample_race(report, "000002", "B", accesses, COUNT_OF(accesses));
    race->kind = RACE_MEMORY;
    race->access_count = 2;
    race->parties = TEXTS("r", "w1");
    for (size_t i = 2; i < race->member_count; i++) {
        race->members[i].racing = false;
        race->members[i].access = NULL;
    }
    members_widen(race);
    CHECK_CONTAINS(advice(report), "hold ENV_LOCK in w1 and w2,");
    CHECK_CONTAINS(report->causes->title, " by 3 tests ");
    CHECK_CONTAINS(sample_print(report, text_write, plain), "\n  and 1 more writer: w2\n");
    sample_free(report);
}

/* Two locks for one test would have to be taken in some order. */
static void advises_one_lock_for_a_whole_cause(void)
{
    struct report *report = sample_clean_report();
    add_race(report, "A", writer("sets_both"), holding(report, reader("a"), sample_lock("LOCK_A")));
    add_race(report, "B", writer("sets_both"), holding(report, reader("b"), sample_lock("LOCK_B")));
    CHECK_CONTAINS(advice(report), "hold LOCK_A in sets_both and b (before LOCK_B, a different");
    CHECK_CONTAINS(report->findings.items[1].fix, "hold LOCK_A in sets_both and b ");
    sample_free(report);
}

static void never_advises_a_lock_that_is_held_or_out_of_reach(void)
{
    struct lock_ref lock = sample_lock("ENV_LOCK"), doubtful = lock, foreign = lock;
    doubtful.certain = false;
    foreign.is_users = false;

    struct report *report = sample_clean_report();
    add_race(report, "A", holding(report, writer("w"), lock), holding(report, reader("r"), lock));
    CHECK_CONTAINS(advice(report), "take ENV_LOCK just once in w, before");
    report->findings.count = 0;
    add_race(report, "A", writer("w"), holding(report, reader("r"), doubtful));
    CHECK_CONTAINS(advice(report), "hold ENV_LOCK in w, and check that r holds it");
    report->findings.count = 0;
    add_race(report, "A", writer("w"), holding(report, reader("r"), foreign));
    CHECK_CONTAINS(advice(report), "hold one static Mutex in both w and r");

    struct lock_ref namesake = lock;
    lock.instance = 1;
    namesake.instance = 2;
    report->findings.count = 0;
    add_race(report, "A", holding(report, writer("w"), lock),
             holding(report, reader("r"), namesake));
    CHECK_CONTAINS(advice(report), "hold one static Mutex in both w and r");
    CHECK_CONTAINS(report->causes->title, "share no lock");
    sample_free(report);
}

static void names_modules_for_a_crowd(void)
{
    struct report *report = sample_clean_report();
    struct report_access accesses[] = {writer("a::one"), writer("a::two"), reader("b::one"),
                                       reader("b::two")};
    sample_race(report, "000001", "A", accesses, COUNT_OF(accesses));
    CHECK_CONTAINS(advice(report), "hold one static Mutex in 4 tests of a and b,");
    CHECK_CONTAINS(sample_print(report, text_write, (struct output_options){.verbose = true}),
                   "  where   lock: a::one  src/runner.rs:11\n          lock: a::two ");
    sample_free(report);
}

static void reads_serial_tests_keys_from_the_source(void)
{
    static const char *const cases[][2] = {
        {"#[serial]", "holds #[serial]\n"},
        {"\xef\xbb\xbf#[serial(env)]\r\n", "holds #[serial(env)]\n"},
        {"    #[serial_test::parallel(\r\n a,\r\n b,\r\n)]",
         "holds #[parallel(a)], #[parallel(b)]\n"},
        {"#[file_serial(disk)]", "mark r #[file_parallel(disk)], or"},
        {"#[file_serial(disk, path => \"x\")]", "with the key that the other"},
        {"#[serialize]", "with the key that the other"},
        {"", "with the key that the other"}};
    char path[] = "/tmp/envrace-keys-XXXXXX.rs";
    int file = mkstemps(path, (int)strlen(".rs"));
    REQUIRE(file >= 0);
    const struct frame frame = {"w", path, 1, .is_user = true};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, cases[i][0], strlen(cases[i][0]), 0) >= 0);
        struct report *report = sample_clean_report();
        struct lock_ref serial = {"#[serial]", STYLE_SERIAL, .certain = true};
        add_race(report, "A", holding(report, sample_access("setenv", "w", &frame, 1), serial),
                 reader("r"));
        sample_word(report);
        CHECK_CONTAINS(sample_print(report, text_write, plain), cases[i][1]);
        CHECK_STR(report->findings.items->accesses->locks.items[0], "#[serial]");
        sample_free(report);
    }
    close(file);
    unlink(path);
}

static void speaks_each_language(void)
{
    static const char *const locks[] = {[LANGUAGE_C] = "hold one mutex",
                                        [LANGUAGE_RUST] = "static Mutex",
                                        [LANGUAGE_GO] = "sync.Mutex",
                                        [LANGUAGE_PYTHON] = "threading.Lock",
                                        [LANGUAGE_SCRIPT] = "pass the value in"};
    static const char *const rust_words[] = {"cargo", "CARGO", "Command::", "tests/",
                                             "Drop",  "rustc", "std::",     "envrace fix"};
    for (size_t i = 0; i < COUNT_OF(locks) * RACE_KINDS; i++) {
        struct report *report = sample_clean_report();
        report->runs.items->command = "./suite";
        struct finding *race = add_race(report, "A", sample_access("setenv", "w", NULL, 0),
                                        sample_access("getenv", "r", NULL, 0));
        race->language = (enum language)(i / RACE_KINDS);
        race->kind = (enum race_kind)(i % RACE_KINDS);
        race->write_in_std = race->other_in_std = race->language == LANGUAGE_RUST;
        race->replay = "envrace replay 000001";
        const char *fix = advice(report), *text = sample_print(report, text_write, plain);
        if (race->kind == RACE_VALUE)
            CHECK_CONTAINS(fix, locks[race->language]);
        for (size_t w = 0; race->language != LANGUAGE_RUST && w < COUNT_OF(rust_words); w++)
            CHECK_STR(strstr(text, rust_words[w]), NULL);
        if (race->language >= LANGUAGE_PYTHON)
            CHECK_STR(report->lines_hint, NULL);
        sample_free(report);
    }
}

static void hints_at_the_profile_in_use(void)
{
    static const char *const cases[][2] = {
        {"/app/target/release/deps/app-1f", "CARGO_PROFILE_RELEASE_DEBUG=true"},
        {"/app/target/debug/deps/app-1f", "CARGO_PROFILE_TEST_DEBUG=true"},
        {"/app/target/debug/build/app/1f/out/app-1f", "CARGO_PROFILE_TEST_DEBUG=true"},
        {"/app/target/debug/app", "CARGO_PROFILE_DEV_DEBUG=true"},
        {"/b/aarch64-unknown-linux-gnu/ci-fast/deps/app-1f", "CARGO_PROFILE_CI_FAST_DEBUG=true"},
        {"/app/suite", "rustc -g"},
        {"/tmp/rustdoctestAb/rust_out", "a doctest has no source lines"}};
    struct report *report = sample_clean_report();
    struct finding *race = add_race(report, "A", sample_access("setenv", "w", NULL, 0),
                                    sample_access("getenv", "r", NULL, 0));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        race->program = cases[i][0];
        sample_word(report);
        CHECK_CONTAINS(report->lines_hint, cases[i][1]);
    }
    sample_free(report);
}

static struct report *mixed_report(void)
{
    static const struct failing_test tests[] = {
        {.test = "reads_b", .failure = "left: 1", .trials = {5, 5, 5, 0}},
        {.test = "waits_for_b", .failure = "", .hangs = true, .trials = {6, 5, 6, 0}}};
    struct report *report = sample_clean_report();
    make_latent(add_race(report, "A", writer("sets_a"), reader("reads_a")), 3);
    make_failing(add_race(report, "B", writer("sets_b"), reader("reads_b")), tests, 2);
    struct finding *cut = add_race(report, "C", writer("sets_c"), reader("reads_c"));
    cut->verdict = VERDICT_CONFIRMED;
    cut->unfinished = true;
    sample_word(report);
    return report;
}

static void shows_what_fails_first_and_the_latent_in_a_line(void)
{
    struct report *report = mixed_report();
    const char *text = sample_print(report, text_write, plain);
    CHECK(starts_with(text, "race 000002: B "));
    CHECK_CONTAINS(text,
                   "  fails   reads_b, when this order is forced  (5 of 5 runs; 0 of 5 controls):\n"
                   "          | left: 1\n"
                   "          and 1 more test: waits_for_b hangs\n");
    CHECK_CONTAINS(sample_print(report, text_write, (struct output_options){.verbose = true}),
                   "          waits_for_b hangs  (5 of 6 runs; 0 of 6 controls)\n");
    CHECK_CONTAINS(text, "it may yet fail a test: the reruns ended early\n");
    CHECK_CONTAINS(text, "\nlatent 000001: A, changed at src/runner.rs:11 by sets_a, used by "
                         "reads_a; nothing failed\n");
    CHECK_CONTAINS(text, "3 causes: 1 failing, 1 unproven, 1 latent");
    sample_free(report);
}

static void folds_suspects_by_their_reason(void)
{
    struct report *report = sample_clean_report();
    for (int i = 0; i < 5; i++) {
        struct finding *race =
            add_race(report, arena_format(&report->arena, "V%d", i), writer("w"), reader("r"));
        race->is_suspect = true;
        race->doubt_kind = i ? DOUBT_ATOMICS : DOUBT_SAVES;
        VEC_PUSH(report->suspects, *race);
    }
    report->findings.count = 0;
    sample_word(report);
    const char *text = sample_print(report, text_write, plain);
    CHECK_CONTAINS(text, "suspect 000001: V0 (r, w): the reader then writes");
    CHECK_CONTAINS(text, "suspect 000002: V1 and 3 more, in 4 suspects: the threads may");
    CHECK_CONTAINS(sample_print(report, text_write, (struct output_options){.verbose = true}),
                   "suspect 000005: V4 ");
    sample_free(report);
}

static void every_format_has_the_standing(void)
{
    output_writer *const writers[] = {sarif_write, github_write, junit_write, html_write};
    struct report *report = mixed_report();
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        const char *text = sample_print(report, writers[i], plain);
        CHECK_CONTAINS(text, "waits_for_b hangs");
        CHECK_CONTAINS(text, "5 of 5 runs; 0 of 5 controls");
        CHECK_CONTAINS(text, "no test noticed, in 3 orders tried");
        CHECK_CONTAINS(text, "the reruns ended early");
    }
    const char *json = sample_print(report, json_write, plain);
    CHECK_CONTAINS(json, "\"failing_tests\": [\n        \"reads_b\",\n        \"waits_for_b\"\n");
    CHECK_CONTAINS(json, "\"forced_runs\": 6,");
    CHECK_CONTAINS(json, "\"latent\": true,\n      \"orders_tried\": 3,");
    CHECK_CONTAINS(json, "\"unfinished\": true");
    sample_free(report);
}

static void fits_the_terminal(void)
{
    struct report *report = mixed_report();
    VEC_PUSH(report->notes, "a note that is far too long for a terminal of seventy columns, by any "
                            "measure, and so goes on in the next line");
    setenv("COLUMNS", "70", 1);
    size_t count;
    const char **lines =
        inert_lines(&report->arena, sample_print(report, text_write, plain), &count);
    unsetenv("COLUMNS");
    for (size_t i = 0; i + 1 < count; i++)
        CHECK_STR(inert_width(lines[i]) > 70 ? lines[i] : NULL, NULL);
    sample_free(report);
}

int main(void)
{
    unsetenv("COLUMNS");
    RUN(groups_by_the_change_that_cures);
    RUN(a_race_and_a_leak_by_one_write_are_one_cause);
    RUN(a_cause_rules_out_no_risk_that_one_of_its_races_has);
    RUN(a_memory_race_counts_each_writer_that_it_could_be_pinned_on);
    RUN(advises_one_lock_for_a_whole_cause);
    RUN(never_advises_a_lock_that_is_held_or_out_of_reach);
    RUN(names_modules_for_a_crowd);
    RUN(reads_serial_tests_keys_from_the_source);
    RUN(speaks_each_language);
    RUN(hints_at_the_profile_in_use);
    RUN(shows_what_fails_first_and_the_latent_in_a_line);
    RUN(folds_suspects_by_their_reason);
    RUN(every_format_has_the_standing);
    RUN(fits_the_terminal);
    return check_status();
}
