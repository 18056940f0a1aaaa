/* Reading one rerun: a writer is paused after its write, a reader runs, and the writer goes on. */
#include "records_fixture.h"
#include "rerun/outcome.h"

#define PASSED "\ntest result: ok.\n"
#define READER_FAILED(message)                                                                     \
    "\nfailures:\n\n---- reader stdout ----\nthread 'reader' panicked at lib.rs:9:5:\n" message    \
    "\n\nfailures:\n    reader\n\ntest result: FAILED.\n"

enum {
    WRITER, /* groups, and places among the outcomes */
    READER
};

struct fixture {
    struct records *records;
    uint32_t writer;
    uint32_t reader;
    uint32_t write; /* its seq */
    struct schedule schedule;
    struct rerun rerun;
};

/* Up to the writer's pause. */
static void begin(struct fixture *fixture)
{
    struct records *records = records_new(RUST_TESTS);
    *fixture = (struct fixture){.records = records, .schedule.group_count = 2};
    struct schedule *schedule = &fixture->schedule;
    VEC_PUSH(schedule->parties, (struct scheduled_party){.test = "writer", .group = WRITER});
    VEC_PUSH(schedule->parties, (struct scheduled_party){.test = "reader", .group = READER});
    schedule_add_step(schedule, WRITER,
                      (struct step){.point = POINT_WRITE, .ordinal = 1, .resource = VARIABLE});
    schedule_run_to_end(schedule, READER);
    schedule_run_to_end(schedule, WRITER);

    fixture->writer = records_test(records, "writer");
    records_note(records, fixture->writer, SCHEDULER_JOINED, 0, WRITER);
    fixture->reader = records_test(records, "reader");
    records_note(records, fixture->reader, SCHEDULER_JOINED, 0, READER);
    fixture->write = records_write(records, fixture->writer, ODD);
    records_note(records, fixture->writer, SCHEDULER_HOLD, HOLD_AT_POINT, 0);
}

static void begin_step(struct fixture *fixture, uint32_t step)
{
    records_note(fixture->records, fixture->writer, SCHEDULER_STEP, 0, step);
}

static uint32_t run_reader(struct fixture *fixture)
{
    uint32_t seq = records_read(fixture->records, fixture->reader);
    records_end(fixture->records, fixture->reader);
    return seq;
}

static void resume_writer(struct fixture *fixture, enum go_reason reason)
{
    begin_step(fixture, 2);
    records_note(fixture->records, fixture->writer, SCHEDULER_GO, reason, 0);
    records_write(fixture->records, fixture->writer, USUAL);
}

static const struct outcome *read_rerun(struct fixture *fixture, struct execution execution,
                                        const char *output)
{
    const struct image *image = records_image(fixture->records);
    execution.model = fixture->records->model;
    execution.output = arena_text(&fixture->records->arena, output);
    fixture->rerun =
        (struct rerun){.schedule = &fixture->schedule, .execution = execution, .patience = 1000000};
    rerun_read(&fixture->rerun, image);
    return fixture->rerun.outcomes;
}

static void finish(struct fixture *fixture)
{
    rerun_forget(&fixture->rerun);
    schedule_free(&fixture->schedule);
    records_free(fixture->records);
}

/* All goes as scheduled. Returns the read's seq. */
static uint32_t run_in_order(struct fixture *fixture)
{
    begin(fixture);
    begin_step(fixture, 1);
    uint32_t read = run_reader(fixture);
    resume_writer(fixture, GO_TURN);
    records_end(fixture->records, fixture->writer);
    return read;
}

static void a_pause_holds_what_came_before_its_end(void)
{
    struct fixture fixture;
    uint32_t read = run_in_order(&fixture);
    const struct outcome *outcomes = read_rerun(&fixture, (struct execution){0}, PASSED);
    const struct image *image = fixture.rerun.image;
    REQUIRE(outcomes[WRITER].pause.point);
    CHECK_EQ(outcomes[WRITER].pause.point->seq, fixture.write);
    CHECK(pause_holds(&outcomes[WRITER].pause, image_access(image, read)));
    CHECK(!pause_holds(&outcomes[WRITER].pause, VEC_LAST(image->accesses)));
    CHECK(!outcomes[READER].pause.point);
    CHECK(rerun_use(&fixture.rerun, &outcomes[WRITER], VARIABLE)->writes);
    CHECK(!rerun_use(&fixture.rerun, &outcomes[READER], VARIABLE)->writes);
    finish(&fixture);
}

static void only_the_test_that_the_output_lists_has_failed(void)
{
    static const struct {
        const char *output;
        int status;
        enum result reader;
    } cases[] = {
        {PASSED, 0, RESULT_PASSED},
        {READER_FAILED("assertion failed"), 101, RESULT_FAILED},
        {READER_FAILED("an `Err` value: PoisonError { .. }"), 101, RESULT_POISONED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fixture fixture;
        run_in_order(&fixture);
        read_rerun(&fixture, (struct execution){.status = cases[i].status}, cases[i].output);
        CHECK_EQ(rerun_result(&fixture.rerun, "reader"), cases[i].reader);
        CHECK_EQ(rerun_result(&fixture.rerun, "writer"), RESULT_PASSED);
        CHECK_EQ(rerun_result(&fixture.rerun, "absent"), RESULT_NOT_RUN);
        CHECK_EQ(rerun_result(&fixture.rerun, NULL),
                 cases[i].status ? RESULT_FAILED : RESULT_PASSED);
        finish(&fixture);
    }
}

static void a_hang_a_crash_or_an_exit_counts_only_against_tests_that_had_a_turn(void)
{
    static const struct execution endings[] = {
        {.timed_out = true}, {.status = 139, .signal = 11}, {.status = 0}};
    for (size_t i = 0; i < 2 * COUNT_OF(endings); i++) {
        bool had_turn = i % 2;
        struct fixture fixture;
        begin(&fixture);
        if (had_turn)
            begin_step(&fixture, 1);
        const struct outcome *outcomes = read_rerun(&fixture, endings[i / 2], "running 2 tests\n");
        CHECK(!fixture.rerun.is_whole);
        CHECK_EQ(outcomes[READER].result, had_turn ? RESULT_UNENDED : RESULT_NOT_RUN);
        finish(&fixture);
    }
}

static void a_test_that_ended_before_a_hang_has_passed(void)
{
    struct fixture fixture;
    begin(&fixture);
    begin_step(&fixture, 1);
    run_reader(&fixture);
    resume_writer(&fixture, GO_TURN);
    const struct outcome *outcomes =
        read_rerun(&fixture, (struct execution){.timed_out = true}, "");
    CHECK_EQ(outcomes[READER].result, RESULT_PASSED);
    CHECK_EQ(outcomes[WRITER].result, RESULT_UNENDED);
    finish(&fixture);
}

static void a_wake_counts_only_for_one_who_was_blocked_in_the_pause(void)
{
    for (int is_blocked = 0; is_blocked < 2; is_blocked++) {
        struct fixture fixture;
        begin(&fixture);
        begin_step(&fixture, 1);
        if (is_blocked)
            records_note(fixture.records, fixture.writer, SCHEDULER_BLOCKED, WAIT_RUST_MUTEX,
                         fixture.reader);
        resume_writer(&fixture, GO_STALL);
        records_note(fixture.records, fixture.writer, SCHEDULER_WOKE, WAIT_RUST_MUTEX,
                     fixture.reader);
        run_reader(&fixture);
        const struct outcome *outcomes = read_rerun(&fixture, (struct execution){0}, PASSED);
        CHECK_EQ(outcomes[READER].was_blocked, is_blocked);
        CHECK(outcomes[READER].waking.waker == (is_blocked ? &outcomes[WRITER] : NULL));
        CHECK_EQ(outcomes[READER].waking.is_direct, is_blocked);
        finish(&fixture);
    }
}

static void a_read_just_after_a_pause_has_timed_out_was_stuck(void)
{
    for (int timed_out = 0; timed_out < 2; timed_out++) {
        struct fixture fixture;
        begin(&fixture);
        begin_step(&fixture, 1);
        resume_writer(&fixture, timed_out ? GO_TIMEOUT : GO_STALL);
        uint32_t read = run_reader(&fixture);
        const struct outcome *outcomes = read_rerun(&fixture, (struct execution){0}, PASSED);
        CHECK_EQ(fixture.rerun.gave_up, timed_out);
        CHECK_EQ(rerun_was_stuck(&fixture.rerun, &outcomes[WRITER].pause,
                                 image_access(fixture.rerun.image, read)),
                 timed_out);
        finish(&fixture);
    }
}

int main(void)
{
    RUN(a_pause_holds_what_came_before_its_end);
    RUN(only_the_test_that_the_output_lists_has_failed);
    RUN(a_hang_a_crash_or_an_exit_counts_only_against_tests_that_had_a_turn);
    RUN(a_test_that_ended_before_a_hang_has_passed);
    RUN(a_wake_counts_only_for_one_who_was_blocked_in_the_pause);
    RUN(a_read_just_after_a_pause_has_timed_out_was_stuck);
    return check_status();
}
