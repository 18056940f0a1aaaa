/* Looking for an order that makes a test, or the program, fail. */
#include "rerun/libtest_output.h"
#include "settle.h"

enum {
    MOST_PAIRS = 3,
    LONGER_PATIENCE = 4,
    MOST_KEPT_READERS = 32
};

struct search {
    struct rerunner *runner;
    const struct race *race;
    struct map passed; /* the tests that have passed in some rerun */
    bool program_passed;
    bool stopped;
};

struct failure {
    struct schedule schedule;
    struct party *test; /* NULL: the process as a whole */
    const char *message;
};

static struct party *test_at(const struct schedule *schedule, size_t index)
{
    const struct thread *head = (index ? schedule->others[index - 1] : schedule->lead)->head;
    return image_is_libtest(head->image) ? head->test : NULL;
}

static const char *masked_message(const struct search *search, const struct rerun *rerun,
                                  const struct party *test)
{
    const struct race *race = search->race;
    const struct inbox *inbox = search->runner->inbox;
    struct arena *arena = &race->image->model->arena, names = {0};
    struct secret *secrets = NULL;
    size_t count = 0;
    if (!(race->image->record->head.flags & IMAGE_VALUES))
        count = mask_gather(&names, inbox->written.items, inbox->written.count,
                            inbox_launch(inbox, race->image)->environment, race->name, &secrets);
    char *output = test_output_message(rerun->result.output, test ? test->name : NULL);
    char *message = mask_text(output, secrets, count);
    char *masked = mask_cut(message);
    const struct process_result *result = &rerun->result;
    const char *whole = test ? arena_text(arena, masked)
                             : arena_format(arena, "%s%s%s %d", masked, *masked ? "\n" : "",
                                            result->signal ? "killed by signal" : "exit status",
                                            result->signal ? result->signal : result->status);
    free(message);
    free(masked);
    free(output);
    arena_free(&names);
    return whole;
}

/* One that only met a mutex poisoned by another's panic says nothing about the race. */
static bool fails_by_itself(const char *output, const struct party *test)
{
    if (!test || !test_output_says_failed(output, test->name))
        return false;
    char *message = test_output_message(output, test->name);
    bool is_poisoned = strstr(message, "PoisonError");
    free(message);
    return !is_poisoned;
}

/* Readers that passed have no part in the failure. */
static struct schedule narrowed(const struct schedule *schedule, const char *output)
{
    struct schedule narrow = *schedule;
    narrow.other_count = 0;
    for (size_t i = 0; i < schedule->other_count && narrow.other_count < MOST_KEPT_READERS; i++) {
        if (fails_by_itself(output, test_at(schedule, i + 1)))
            narrow.others[narrow.other_count++] = schedule->others[i];
    }
    return narrow.other_count ? narrow : *schedule;
}

/* A failure after a pause was given up may be due to some other order, so it gets more time. */
static struct rerun *perform(struct search *search, const struct schedule *schedule)
{
    struct schedule patient = *schedule;
    patient.flags |= PLAN_PATIENT;
    struct rerun *rerun = rerun_perform(search->runner, search->race, &patient, 1);
    if (rerun && rerun->result.status && performance_gave_up(rerun->performance)) {
        rerun_free(rerun);
        rerun = rerun_perform(search->runner, search->race, &patient, LONGER_PATIENCE);
    }
    return rerun;
}

/* Run SCHEDULE and note who passes. True, with FAILURE filled in, if someone fails. */
static bool attempt(struct search *search, const struct schedule *schedule, struct failure *failure)
{
    struct rerun *rerun = search->stopped ? NULL : perform(search, schedule);
    search->stopped = !rerun;
    if (!rerun || rerun->result.timed_out) {
        rerun_free(rerun);
        return false;
    }
    const char *output = rerun->result.output;
    bool by_test = image_is_libtest(search->race->image) && test_output_is_whole(output);
    bool failed = rerun->result.status != 0;
    struct party *failing = NULL;
    search->program_passed |= !failed;
    for (size_t i = schedule->other_count + 1; by_test && i-- > 0;) {
        struct party *test = test_at(schedule, i);
        if (!test || !test_output_says_failed(output, test->name))
            *map_place(&search->passed, &test, sizeof(struct party *)) = search;
        else if (!failing ||
                 (fails_by_itself(output, test) && (i || !fails_by_itself(output, failing))))
            failing = test;
    }
    if (failed && failure)
        *failure = (struct failure){narrowed(schedule, output), failing,
                                    masked_message(search, rerun, failing)};
    rerun_free(rerun);
    return failed;
}

static bool has_passed(const struct search *search, const struct failure *failure)
{
    return failure->test ? map_get(&search->passed, &failure->test, sizeof(struct party *)) != NULL
                         : search->program_passed;
}

/* A failure is the order's only if the same test passes in another: alone, or after its partner. */
static bool is_due_to_order(struct search *search, const struct failure *failure)
{
    const struct schedule *failed = &failure->schedule;
    if (!has_passed(search, failure) && failure->test)
        attempt(search, &(struct schedule){.casting = CAST_BY_TEST, .lead = failure->test}, NULL);
    for (int swapped = 0; swapped < 2 && !has_passed(search, failure); swapped++) {
        struct schedule in_turn = {.casting = failed->casting == CAST_BY_TEST ? CAST_BY_TEST
                                                                              : CAST_BY_LINEAGE,
                                   .lead = swapped ? failed->others[0] : failed->lead,
                                   .others = {swapped ? failed->lead : failed->others[0]},
                                   .other_count = 1,
                                   .steps = {{ROLE_LEAD, POINT_END, 0}},
                                   .step_count = 1};
        attempt(search, &in_turn, NULL);
    }
    return has_passed(search, failure);
}

/* Each writer against all the tests that only read: they cannot disturb one another. */
static void add_reader_batches(const struct race *race, const matchup_list *matchups,
                               schedule_list *schedules)
{
    struct map writers = {0};
    VEC_EACH (access, race->variable->accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE)
            *map_place(&writers, &(*access)->test, sizeof(struct party *)) = &writers;
    }
    VEC_EACH (matchup, *matchups) {
        struct schedule schedule = schedule_pausing(race, matchup->point, 0, false);
        for (size_t i = 0; !matchup->by_thread && i < matchup->others.count; i++) {
            struct party *test = access_party(matchup->others.items[i], false);
            if (!map_get(&writers, &test, sizeof(struct party *)))
                schedule.others[schedule.other_count++] = test;
            if (schedule.other_count == COUNT_OF(schedule.others) ||
                (schedule.other_count && i + 1 == matchup->others.count)) {
                VEC_PUSH(*schedules, schedule);
                schedule.other_count = 0;
            }
        }
    }
    map_free(&writers);
}

void settle_failure(struct rerunner *runner, const struct race *race, const matchup_list *matchups,
                    struct access *one, struct access *other, bool by_thread, struct ruling *ruling)
{
    struct search search = {.runner = runner,
                            .race = race,
                            .program_passed = runner->command_passed && !race->image->started_by};
    schedule_list schedules = {0};
    if (ruling->schedule->casting == CAST_BY_ARRIVAL)
        VEC_PUSH(schedules, *ruling->schedule);
    add_reader_batches(race, matchups, &schedules);
    schedules_harmful(race, one, other, by_thread, &schedules);
    size_t pairs = 1;
    VEC_EACH (matchup, *matchups) {
        VEC_EACH (access, matchup->others) {
            bool is_new = matchup->point != one || *access != other;
            if (is_new && pairs < MOST_PAIRS &&
                (matchup->by_thread || !schedule_only_reads(race, (*access)->test))) {
                schedules_harmful(race, matchup->point, *access, matchup->by_thread, &schedules);
                pairs++;
            }
        }
    }
    VEC_EACH (schedule, schedules) {
        struct failure failure;
        if (!attempt(&search, schedule, &failure) || !is_due_to_order(&search, &failure))
            continue;
        *ruling->schedule = failure.schedule;
        ruling->fails = true;
        ruling->failing_test = failure.test ? failure.test->name : NULL;
        ruling->failure = failure.message;
        break;
    }
    VEC_FREE(schedules);
    map_free(&search.passed);
}
