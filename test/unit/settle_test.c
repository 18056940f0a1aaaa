/*
 * Verdicts on a suite of one reader and one or two writers. Its runner acts out any schedule, so
 * these tests do not depend on which reruns are made. No recording shows a lock.
 */
#include "records_fixture.h"
#include "rerun/settle.h"

enum reader {
    READER_HARMLESS,
    READER_SENSITIVE, /* it fails if it finds the writer's value */
    READER_HANGS,     /* or hangs */
    READER_IMPATIENT, /* it fails if the writer is paused, whatever it finds */
    READER_FLAKY,     /* it fails in two runs of three */
    READER_PICKY /* it reads three times, beside two writers, and fails on one list of values */
};

enum {
    READS = 3,
    TESTS = 3
};

static const char *const names[TESTS] = {"reader", "writer", "writer_too"};

struct suite {
    struct runner runner;
    enum reader reader;
    uint64_t bad_values[READS];
    bool locks;
    unsigned budget; /* in reruns */
    unsigned reruns;
    const struct rerun_request *under_way;
};

enum action {
    END,
    LOCK,
    UNLOCK,
    CHANGE,
    RESTORE,
    READ
};

struct test {
    const enum action *next;
    uint32_t thread; /* 0 if it is left out */
    uint32_t group;
    unsigned passed[POINT_KINDS];
    bool is_paused;
    bool is_blocked;
    bool has_ended;
};

/* One rerun. */
struct process {
    struct suite *suite;
    const struct schedule *schedule;
    struct records *records;
    struct test tests[TESTS];
    uint64_t values[READS];
    const struct test *owner; /* of the lock */
    bool reader_fails;
    bool hangs;
};

static void read_variable(struct process *process)
{
    const struct schedule *schedule = process->schedule;
    bool is_hidden = schedule->flags & PLAN_CONTROL && schedule->hidden.count;
    uint64_t value = is_hidden ? USUAL : process->records->value;
    records_access(process->records, process->tests[0].thread, OP_GETENV, value);
    process->values[process->tests[0].passed[POINT_READ]] = value;
    enum reader reader = process->suite->reader;
    process->hangs = reader == READER_HANGS && value != USUAL;
    process->reader_fails =
        (reader == READER_SENSITIVE && value != USUAL) ||
        (reader == READER_IMPATIENT && process->tests[1].is_paused) ||
        (reader == READER_PICKY &&
         !memcmp(process->values, process->suite->bad_values, sizeof process->values)) ||
        (reader == READER_FLAKY && process->suite->reruns % 3);
}

/* Returns the point that the action passes. */
static enum point act(struct process *process, struct test *test)
{
    struct records *records = process->records;
    struct test *other = &process->tests[test == process->tests]; /* only two ever lock */
    enum action action = *test->next++;
    if (action == READ) {
        read_variable(process);
        return POINT_READ;
    }
    if (action == CHANGE || action == RESTORE) {
        records_write(records, test->thread,
                      action == RESTORE            ? USUAL
                      : test == &process->tests[1] ? ODD
                                                   : ODDER);
        return POINT_WRITE;
    }
    if (action == END) {
        records_end(records, test->thread);
        test->has_ended = true;
    } else if (action == LOCK && process->owner) {
        records_note(records, other->thread, SCHEDULER_BLOCKED, WAIT_RUST_MUTEX, test->thread);
        test->is_blocked = true;
        test->next--;
    } else if (action == LOCK) {
        process->owner = process->suite->locks ? test : NULL;
    } else {
        if (other->is_blocked)
            records_note(records, test->thread, SCHEDULER_WOKE, WAIT_RUST_MUTEX, other->thread);
        other->is_blocked = false;
        process->owner = NULL;
    }
    return POINT_END;
}

/* TEST runs until it blocks, ends, or passes the point of STEP, which may be NULL. */
static void take_turn(struct process *process, struct test *test, const struct step *step)
{
    if (!test->thread || process->hangs || (step && step->group != test->group))
        return;
    if (test->is_paused)
        records_note(process->records, test->thread, SCHEDULER_GO, GO_TURN, 0);
    test->is_paused = false;
    while (!test->has_ended && !test->is_blocked && !test->is_paused && !process->hangs) {
        enum point point = act(process, test);
        test->passed[point]++;
        test->is_paused = step && point != POINT_END && point == step->point &&
                          test->passed[point] == step->ordinal;
    }
    if (test->is_paused)
        records_note(process->records, test->thread, SCHEDULER_HOLD, HOLD_AT_POINT,
                     (uint32_t)(step - process->schedule->steps.items));
}

static void act_out(struct process *process)
{
    const struct schedule *schedule = process->schedule;
    VEC_EACH (party, schedule->parties) {
        size_t index = 0;
        while (index + 1 < TESTS && strcmp(party->test, names[index]) != 0)
            index++;
        struct test *test = &process->tests[index];
        test->thread = records_test(process->records, party->test);
        test->group = party->group;
        records_note(process->records, test->thread, SCHEDULER_JOINED, 0, party->group);
    }
    for (uint32_t i = 0; i < schedule->steps.count && !process->hangs; i++) {
        records_note(process->records, MAIN_THREAD, SCHEDULER_STEP, 0, i);
        for (size_t test = 0; test < TESTS; test++)
            take_turn(process, &process->tests[test], &schedule->steps.items[i]);
    }
    for (size_t turn = 1; turn <= 2 * TESTS; turn++)
        take_turn(process, &process->tests[turn % TESTS], NULL);
}

static enum run_result start(struct runner *runner, const struct rerun_request *request,
                             struct error *error)
{
    struct suite *suite = (struct suite *)runner;
    if (suite->under_way)
        return RUN_MUST_WAIT;
    if (suite->reruns == suite->budget) {
        error_set(error, "the budget ran out");
        return RUN_OUT_OF_TIME;
    }
    suite->reruns++;
    suite->under_way = request;
    return RUN_MADE;
}

static enum run_result finish(struct runner *runner, struct execution *execution,
                              struct error *error)
{
    static const enum action writes[] = {LOCK, CHANGE, RESTORE, UNLOCK, END};
    static const enum action reads[] = {LOCK, READ, UNLOCK, END};
    static const enum action rereads[] = {READ, READ, READ, END};
    struct suite *suite = (struct suite *)runner;
    const struct rerun_request *request = suite->under_way;
    suite->under_way = NULL;
    (void)error;
    struct process process = {.suite = suite,
                              .schedule = request->schedule,
                              .records = records_new(RUST_TESTS),
                              .tests = {{.next = suite->reader == READER_PICKY ? rereads : reads},
                                        {.next = writes},
                                        {.next = writes}}};
    act_out(&process);
    const char *output = process.hangs ? ""
                         : process.reader_fails
                             ? "\n---- reader stdout ----\nwrong URL\n\nfailures:\n    reader\n"
                               "\ntest result: FAILED.\n"
                             : "\ntest result: ok.\n";
    *execution = (struct execution){.request = request,
                                    .model = records_image(process.records)->model,
                                    .output = arena_text(&process.records->arena, output),
                                    .status = process.reader_fails ? 101 : 0,
                                    .timed_out = process.hangs,
                                    .world = request->world,
                                    .own = process.records};
    return RUN_MADE;
}

static void release(struct runner *runner, struct execution *execution)
{
    (void)runner;
    records_free(execution->own);
}

static char *mask(struct runner *runner, const struct image *image, const char *resource,
                  const char *text)
{
    (void)runner, (void)image, (void)resource;
    return must_format("masked: %s", text);
}

static uint64_t digest(struct runner *runner, uint64_t fingerprint)
{
    (void)runner, (void)fingerprint;
    return 0;
}

struct settled {
    struct records *records;
    struct recording *recording;
    const struct verdict *verdict;
    unsigned reruns;
};

enum {
    AMPLE = 1000
};

static struct settled settle_with(struct suite suite)
{
    bool is_picky = suite.reader == READER_PICKY;
    struct records *records = records_new(RUST_TESTS);
    uint32_t reader = records_test(records, "reader");
    for (int reads = is_picky ? READS : 1; reads > 0; reads--)
        records_read(records, reader);
    records_end(records, reader);
    for (int test = 1; test <= 1 + is_picky; test++) {
        uint32_t writer = records_test(records, names[test]);
        records_write(records, writer, test == 1 ? ODD : ODDER);
        records_write(records, writer, USUAL);
        records_end(records, writer);
    }
    struct recording *recording =
        recording_new(records_image(records)->model, &(struct recording_options){0});
    records->model = NULL;
    REQUIRE(recording->races.count == 1);
    const struct race *race = recording->races.items[0];

    suite.runner = (struct runner){start, finish, release, mask, digest};
    settle(recording, &suite.runner, &(struct settle_options){0});
    const struct verdict *verdict = recording_verdict(recording, race);
    REQUIRE(verdict);
    CHECK_EQ(recording->races.count, 1);
    return (struct settled){records, recording, verdict, suite.reruns};
}

static struct settled settle_suite(enum reader kind, bool locks, unsigned budget)
{
    return settle_with((struct suite){.reader = kind, .locks = locks, .budget = budget});
}

static void forget(struct settled settled)
{
    recording_close(settled.recording);
    records_free(settled.records);
}

static void a_failure_whose_controls_pass_is_blamed(void)
{
    for (int hangs = 0; hangs < 2; hangs++) {
        struct settled settled =
            settle_suite(hangs ? READER_HANGS : READER_SENSITIVE, false, AMPLE);
        const struct verdict *verdict = settled.verdict;
        CHECK_EQ(verdict->kind, VERDICT_CONFIRMED);
        CHECK(!verdict->latent && !verdict->unfinished && verdict->schedule);
        REQUIRE(verdict->failures.count == 1);
        const struct failure *failure = verdict->failures.items;
        CHECK_STR(failure->test, "reader");
        CHECK_STR(failure->message, hangs ? "masked: " : "masked: wrong URL");
        CHECK_EQ(failure->hangs, hangs);
        CHECK(failure->trials.forced_failures >= 5 && failure->trials.control_runs >= 5);
        CHECK_EQ(failure->trials.control_failures, 0);
        forget(settled);
    }
}

static void check_not_blamed(enum reader reader)
{
    struct settled settled = settle_suite(reader, false, AMPLE);
    CHECK_EQ(settled.verdict->kind, VERDICT_CONFIRMED);
    CHECK_EQ(settled.verdict->failures.count, 0);
    CHECK(!settled.verdict->unfinished);
    forget(settled);
}

static void a_test_that_fails_in_its_controls_too_is_not_blamed(void)
{
    check_not_blamed(READER_IMPATIENT);
}

static void a_flaky_test_is_not_blamed(void)
{
    check_not_blamed(READER_FLAKY);
}

static void a_race_that_no_test_notices_is_latent(void)
{
    struct settled settled = settle_suite(READER_HARMLESS, false, AMPLE);
    CHECK_EQ(settled.verdict->kind, VERDICT_CONFIRMED);
    CHECK(settled.verdict->latent && settled.verdict->orders_tried > 0);
    CHECK_EQ(settled.verdict->failures.count, 0);
    forget(settled);
}

static void a_wait_for_the_writer_shows_a_guard(void)
{
    struct settled settled = settle_suite(READER_SENSITIVE, true, AMPLE);
    CHECK_EQ(settled.verdict->kind, VERDICT_GUARDED);
    CHECK_STR(settled.verdict->guard, "a lock on the heap");
    CHECK(!settled.verdict->unfinished);
    forget(settled);
}

static void a_budget_that_ends_at_any_rerun_leaves_it_unfinished(void)
{
    static const struct {
        enum reader reader;
        bool locks;
    } suites[] = {{READER_SENSITIVE, false}, {READER_HARMLESS, false}, {READER_SENSITIVE, true}};
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        struct settled whole = settle_suite(suites[i].reader, suites[i].locks, AMPLE);
        CHECK(whole.reruns > 0);
        for (unsigned budget = 0; budget < whole.reruns; budget++) {
            struct settled cut = settle_suite(suites[i].reader, suites[i].locks, budget);
            const struct verdict *verdict = cut.verdict;
            CHECK(verdict->unfinished);
            CHECK(verdict->kind == VERDICT_UNDECIDED || verdict->kind == VERDICT_CONFIRMED);
            CHECK(!verdict->latent && !verdict->failures.count);
            forget(cut);
        }
        forget(whole);
    }
}

/* Each writer changes the variable once, so its value cannot come back after another. */
static bool can_be_read(const uint64_t values[READS])
{
    return values[0] == USUAL || values[0] != values[2] || values[0] == values[1];
}

static void a_suite_that_can_fail_is_blamed_and_at_no_budget_latent(void)
{
    for (unsigned list = 1; list < 3 * 3 * 3; list++) {
        struct suite suite = {
            .reader = READER_PICKY,
            .bad_values = {USUAL + list % 3, USUAL + list / 3 % 3, USUAL + list / 9},
            .budget = AMPLE};
        bool can_fail = can_be_read(suite.bad_values);
        struct settled whole = settle_with(suite);
        CHECK_EQ(whole.verdict->failures.count, can_fail);
        CHECK_EQ(whole.verdict->latent, !can_fail);
        for (suite.budget = 0; can_fail && suite.budget < whole.reruns; suite.budget++) {
            struct settled cut = settle_with(suite);
            CHECK(!cut.verdict->latent && (cut.verdict->unfinished || cut.verdict->failures.count));
            forget(cut);
        }
        forget(whole);
    }
}

int main(void)
{
    RUN(a_failure_whose_controls_pass_is_blamed);
    RUN(a_test_that_fails_in_its_controls_too_is_not_blamed);
    RUN(a_flaky_test_is_not_blamed);
    RUN(a_race_that_no_test_notices_is_latent);
    RUN(a_wait_for_the_writer_shows_a_guard);
    RUN(a_budget_that_ends_at_any_rerun_leaves_it_unfinished);
    RUN(a_suite_that_can_fail_is_blamed_and_at_no_budget_latent);
    return check_status();
}
