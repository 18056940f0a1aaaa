#include "report/blind_spots/endings.h"

#include "analysis/model/children.h"
#include "analysis/model/deaths.h"
#include "analysis/model/names.h"
#include "report/blind_spots/assurance.h"
#include "report/programs.h"
#include "report/texts.h"

enum {
    MOST_FAILED_TESTS = 1
};

/* Only an image with threads or tests records its exit, and Go leaves with no call to libc. */
static bool has_vanished(const struct image *image)
{
    return image->threaded && !image->exit && !(image->host & HOST_GO) && !image->superseded &&
           !image->is_replaced;
}

static void assess_image(struct report *report, const struct image *image)
{
    const struct model *model = image->model;
    /* A test may well kill what it has started. */
    bool is_suite = image->tests.count && !children_serves_test(image->started_by);
    /* Version 1 did not record _exit(). A tool that saw the command end knows better. */
    bool is_command = image->record->pid == model->images.items[0]->record->pid &&
                      model->summary.version > TRACE_FIRST_VERSION &&
                      model->summary.ending.kind == ENDING_UNKNOWN;
    const struct access *last = deaths_last_call(image);
    if (image->is_running && !children_serves_test(image->started_by))
        assurance_limit(report, is_suite || is_command ? VOIDS_ASSURANCE : LISTED,
                        "%s is running, so only what it has done so far was checked",
                        path_base(image->executable));
    else if (last)
        assurance_limit(report,
                        (is_suite || is_command) && has_vanished(image) ? VOIDS_ASSURANCE : LISTED,
                        "%s crashed or was killed inside a call on %s, so what it had yet to run "
                        "was not checked",
                        path_base(image->executable), *last->name ? last->name : "the environment");
    else if ((is_suite || is_command) && has_vanished(image))
        assurance_limit(
            report, VOIDS_ASSURANCE, "%s crashed%s, so what it had yet to run was not checked",
            path_base(image->executable),
            image->open_calls.count ? " or was killed" : ", was killed or is still running");
}

/* Whether THREAD has used nothing that changes, which reruns would follow up, though there is such
 * a thing beyond its own test. */
static bool may_yet_meet_a_write(const struct thread *thread)
{
    bool another_test_writes = false;
    VEC_EACH (each, thread->image->accesses) {
        const struct access *access = *each;
        if (access->thread == thread && image_writes(thread->image, access->name))
            return false;
        another_test_writes |=
            access->kind == ACCESS_KIND_WRITE && access->test && access->test != thread->test;
    }
    return another_test_writes;
}

/* Whether only std lies between THREAD's start and the user's code, which may be inlined in std's.
 * A library's pool is meant to stay. */
static bool is_started_by_user(const struct thread *thread)
{
    const struct record_thread_start *start = thread->start;
    size_t depth;
    const struct frame *stack = names_stack(thread->image, start_frames(start), start->frame_count,
                                            start->head.seq, &depth);
    for (size_t i = 0; i < depth && !stack[i].is_user; i++) {
        if (!frame_is_stds(&stack[i]))
            return i && stack[i].module && module_is_of_runtime(stack[i].module);
    }
    return depth && frame_is_stds(stack);
}

/* A rerun waits a little for such a thread, but it may be a timer that takes longer. */
static void assess_cut_threads(struct report *report, const struct image *image)
{
    VEC_EACH (each, image->threads) {
        const struct thread *thread = *each;
        if (image->exit && !thread->end && thread_may_outlive_test(thread) &&
            is_started_by_user(thread) && may_yet_meet_a_write(thread)) {
            assurance_limit(report, LISTED,
                            "a thread that %s starts was still running when the tests ended, so "
                            "what it would read later was not seen; join it",
                            thread->test->name);
            return;
        }
    }
}

/* Whether IMAGE is RUNNER, or was started by it at any remove. */
static bool is_run_by(const struct image *image, const struct image *runner)
{
    while (image && image != runner)
        image = image->started_by && image->started_by->thread->image->id < image->id
                    ? image->started_by->thread->image
                    : NULL;
    return image;
}

static bool has_started_tests(const struct image *runner)
{
    VEC_EACH (image, runner->model->images) {
        if ((*image)->tests.count && is_run_by(*image, runner))
            return true;
    }
    return false;
}

/* " in a_test and 3 more", or "" if none is known. RUNNER may be NULL, for the whole run. */
static const char *failed_tests(struct arena *arena, const struct model *model,
                                const struct image *runner)
{
    text_list list = {0};
    VEC_EACH (each, model->images) {
        const struct image *image = *each;
        if (children_serves_test(image->started_by) || (runner && !is_run_by(image, runner)))
            continue;
        for (size_t i = 0; i < image->record_count; i++) {
            const struct record_failed_test *record = (const void *)image->records[i];
            if (record->head.type == RECORD_FAILED_TEST)
                VEC_PUSH(list, failed_test_name(record));
        }
    }
    struct texts names = describe_texts(arena, &list);
    return names.count
               ? arena_format(arena, " in %s", texts_phrase(arena, &names, MOST_FAILED_TESTS))
               : "";
}

/* Even with --no-fail-fast, cargo runs nothing if the build fails. */
static bool ran_all_tests(const struct image *image)
{
    return image->exit && image->exit->head.flags & EXIT_RUNS_ALL && has_started_tests(image);
}

/* The command's last image, or NULL if the library was only in the tests that cargo started. */
static const struct image *find_command(const struct model *model)
{
    const struct image *command = NULL;
    VEC_EACH (image, model->images) {
        if ((*image)->record->pid == model->images.items[0]->record->pid)
            command = *image;
    }
    return command && !programs_package(command) ? command : NULL;
}

static void tell_failure(struct report *report, const struct model *model, const char *subject,
                         const struct image *image, unsigned status)
{
    bool is_cargo = image && image->exit && image->exit->head.flags & EXIT_STOPS_TESTS;
    const char *tests = failed_tests(&report->arena, model, image);
    report->command_failed = true;
    if (image && ran_all_tests(image))
        assurance_limit(report, LISTED,
                        "%s failed with status %u%s; every test ran, but one that fails leaves the "
                        "rest of its code unchecked",
                        subject, status, tests);
    else
        assurance_limit(report, VOIDS_ASSURANCE,
                        "%s failed with status %u%s, so what it had yet to run was not checked%s",
                        subject, status, tests,
                        is_cargo ? "; add --no-fail-fast, and cargo goes on after a failure" : "");
}

/* A script may hide the failure of the tests that it runs. */
static void assess_hidden_failure(struct report *report, const struct image *image)
{
    if (image->exit && image->exit->status && !children_serves_test(image->started_by) &&
        (image->tests.count || image->exit->head.flags & (EXIT_STOPS_TESTS | EXIT_RUNS_ALL)) &&
        !(image->tests.count && ran_all_tests(image)))
        tell_failure(report, image->model, path_base(image->executable), image,
                     image->exit->status);
}

static void assess_command(struct report *report, const struct model *model,
                           const struct image *command, bool saw_threads)
{
    struct run_ending ending = model->summary.ending;
    unsigned status = ending.kind == ENDING_UNKNOWN && command && command->exit
                          ? command->exit->status
                          : ending.status;
    if (ending.kind == ENDING_INTERRUPTED || ending.kind == ENDING_AWAITED)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "the command was interrupted%s, so what it had yet to run was not checked",
                        ending.kind == ENDING_AWAITED ? " or is still running" : "");
    else if (ending.kind == ENDING_KILLED)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "the command crashed or was killed, with status %u, so what it had yet to "
                        "run was not checked",
                        status);
    else if (status && !saw_threads)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "the command failed with status %u before it ran anything to check",
                        status);
    else if (status)
        tell_failure(report, model, "the command", command, status);
}

void endings_assess(struct report *report, const struct model *model, bool saw_threads)
{
    struct run_ending ending = model->summary.ending;
    const struct image *command = find_command(model);
    assess_command(report, model, command, saw_threads);
    if (ending.kind == ENDING_INTERRUPTED || ending.kind == ENDING_AWAITED)
        return;
    VEC_EACH (image, model->images) {
        assess_image(report, *image);
        assess_cut_threads(report, *image);
        if (*image != command)
            assess_hidden_failure(report, *image);
    }
}
