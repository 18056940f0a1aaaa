/* What a run did not see, and whether that leaves any assurance. */
#include <inttypes.h>

#include "analysis/model/names.h"
#include "report/blind_spots/assurance.h"
#include "report/blind_spots/bypasses.h"
#include "report/blind_spots/endings.h"
#include "report/blind_spots/unrecorded.h"
#include "report/blind_spots/untold_tests.h"
#include "report/blind_spots/untraced.h"
#include "report/findings/finding.h"
#include "report/texts.h"

static void assess_file(struct report *report, const struct recording *recording)
{
    static const char larger[] =
        "delete the trace and record again with a larger ENVRACE_SIZE (in MiB)";
    const struct model *model = recording->model;
    report->lost_events += model->summary.lost + model->records->damaged;
    report->cycled_events += model->summary.cycled;
    if (model->summary.lost)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "%" PRIu64 " events were lost because the trace was full; %s",
                        model->summary.lost, larger);
    if (model->summary.partly_replaced)
        assurance_limit(report, VOIDS_ASSURANCE, "part of this run gave way to a later one; %s",
                        larger);
    if (model->records->cut)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "%s is cut short, so events are lost; copy it again, whole",
                        recording->path);
    if (model->records->damaged)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "%s is damaged or altered in %" PRIu64 " place%s; record again",
                        recording->path, model->records->damaged,
                        model->records->damaged == 1 ? "" : "s");
    if (!model->images.count)
        assurance_limit(
            report, VOIDS_ASSURANCE,
            "the library attached to no process; preload it into a dynamically linked program");

    VEC_EACH (image, model->images) {
        if (!(*image)->has_gaps || (*image)->long_since || !recording_covers(recording, *image))
            continue;
        VEC_EACH (access, (*image)->accesses) {
            if ((*access)->flags & ACCESS_READS_CYCLED) {
                assurance_limit(report, VOIDS_ASSURANCE,
                                "reads in %s were lost to a flood before %s was first written; %s",
                                path_base((*image)->executable),
                                *(*access)->name ? (*access)->name : "the environment", larger);
                break;
            }
        }
    }
}

static bool changes_anything(const struct image *image)
{
    const char *own = image->harness->own_variable;
    VEC_EACH (resource, image->resources) {
        if ((*resource)->written && !(own && strcmp((*resource)->name, own) == 0))
            return true;
    }
    return false;
}

static void assess_image(struct report *report, const struct image *image)
{
    const char *program = path_base(image->executable);
    if (image->record->head.flags & IMAGE_LIBC_UNHOOKED && image->threaded)
        assurance_limit(
            report, LISTED,
            "libc's own reads (mktime, getaddrinfo) were not seen in %s, because the "
            "hook in libc was refused; record without the sandbox that forbids changing code",
            program);
    if (image->host & HOST_STRIPPED && image->host & HOST_RUST)
        assurance_limit(report, LISTED,
                        "%s has no symbol table, so its locks and lines have no names, and code "
                        "that bypasses std is not found; build it without strip = true",
                        program);
    else if (image->host & HOST_SAMPLED_CUT)
        assurance_limit(report, LISTED,
                        "%s has more statics than are sampled, so a lock may be overlooked; put "
                        "LOCK in its name, or let `envrace run` find it",
                        program);
    if (image->host & HOST_PYTHON_UNKNOWN)
        assurance_limit(report, changes_anything(image) ? VOIDS_ASSURANCE : LISTED,
                        "%s is a build of Python that envrace does not know, so reads of "
                        "os.environ are not seen and any race is only a suspect; use a 64-bit "
                        "CPython from 3.8 to 3.15, or a free-threaded 3.14",
                        program);
    if (image->host & HOST_GO)
        assurance_limit(report, LISTED,
                        "%s is a Go program: os.Getenv reads Go's own copy and is not seen, only "
                        "os.Setenv and C code are",
                        program);
    report->is_long |= image->long_since && image->model->summary.cycled;
    if (report->is_long)
        assurance_limit(
            report, VOIDS_ASSURANCE,
            "this is a long run: between its start and its newest events, only examples "
            "of each call site are kept");
}

/* Any tests that were still to come are lost with it. */
static void assess_unended_test(struct report *report, const struct image *image)
{
    bool is_tests_child = image->started_by && image->started_by->test;
    VEC_EACH (test, image->tests) {
        if (test_has_ended(*test) || !thread_is_test((*test)->head) || is_tests_child ||
            !image->exit)
            continue;
        const struct thread *exiting =
            image_thread_at(image, image->exit->head.thread, image->exit->head.seq);
        if (exiting && exiting->test == *test)
            assurance_limit(report, VOIDS_ASSURANCE,
                            "the test %s ended %s by calling exit, so the other tests may not have "
                            "run; make it return, or run it in a child process",
                            (*test)->name, path_base(image->executable));
    }
}

static bool is_suites_set_up(const struct access *write)
{
    for (uint32_t i = 0; !write->test && i < write->depth; i++) {
        const char *function = names_function(write->thread->image, write->frames[i], write->seq);
        if (function &&
            text_is_one_of(function, "testing::TestSuite::Run* testing::TestCase::Run*"))
            return true;
    }
    return false;
}

/* A shuffle moves GoogleTest's suites too, but only tests are parties. */
static void assess_suites_leftover(struct report *report, const struct resource *resource)
{
    const struct access *set_up = NULL, *last = NULL;
    const char *suite = NULL;
    bool is_shared = false;
    VEC_EACH (each, resource->accesses) {
        const struct access *access = *each;
        if (access->kind == ACCESS_KIND_WRITE) {
            set_up = set_up || !is_suites_set_up(access) ? set_up : access;
            last = access;
        } else if (access->test) {
            suite = suite ? suite : access->test->name;
            is_shared |= strncmp(suite, access->test->name, strcspn(suite, ".") + 1) != 0;
        }
    }
    if (set_up && is_shared && last->value != set_up->record->old_value)
        assurance_limit(report, LISTED,
                        "a SetUpTestSuite leaves %s changed, and more than one suite reads it; "
                        "orders of suites are not tried, so put it back in TearDownTestSuite",
                        texts_resource(resource->name));
}

void coverage_assess(struct report *report, const struct recording *recording)
{
    const struct model *model = recording->model;
    bool saw_threads = false;
    assess_file(report, recording);
    VEC_EACH (image, model->images)
        saw_threads |= (*image)->threaded && recording_covers(recording, *image);
    untraced_assess(report, model, saw_threads);
    endings_assess(report, model, saw_threads);
    VEC_EACH (each, model->images) {
        const struct image *image = *each;
        if (!recording_covers(recording, image))
            continue;
        assess_image(report, image);
        if (recording_obstacle(recording, image))
            assurance_limit(report, VOIDS_ASSURANCE, "%s %s", path_base(image->executable),
                            recording_obstacle(recording, image));
        assess_unended_test(report, image);
        for (size_t i = 0; image->host & HOST_GTEST && i < image->resources.count; i++)
            assess_suites_leftover(report, image->resources.items[i]);
        untold_tests_assess(report, image);
        if (recording_races_of(recording, image)->histories.are_cut)
            assurance_limit(
                report, VOIDS_ASSURANCE,
                "%s has too many walks and children to pair with every variable that it "
                "changes; record part of it at a time",
                path_base(image->executable));
        unrecorded_assess(report, image);
        bypasses_assess(report, image);
        bool replaced = image->started_by && image->started_by->record->op == OP_EXEC;
        bool forked_for_tool = image->forked_from && image_is_tool(image->forked_from);
        bool tool_helper = image->started_by && image_is_tool(image->started_by->thread->image);
        report->processes += (!replaced || tool_helper) && !forked_for_tool;
        report->threads += image->threads.count;
        /* A test that a test starts is its child, not one more test. */
        if (!image->started_by || !image->started_by->test)
            report->tests += image->tests.count;
    }
}
