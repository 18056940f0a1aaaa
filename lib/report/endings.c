#include "report/endings.h"

#include "analysis/model/children.h"
#include "report/assurance.h"

static bool was_replaced(const struct image *image)
{
    VEC_EACH (access, image->accesses) {
        if ((*access)->record->op == OP_EXEC && (*access)->child_pid)
            return true;
    }
    return false;
}

/* Only an image with threads or tests records its exit, and Go leaves with no call to libc. */
static bool has_vanished(const struct image *image)
{
    return image->threaded && !image->exit && !(image->host & HOST_GO) && !image->superseded &&
           !was_replaced(image);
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
    if ((is_suite || is_command) && has_vanished(image))
        assurance_limit(report, VOIDS_ASSURANCE,
                        "%s crashed, was killed or is still running, so what it had yet to run was "
                        "not checked",
                        path_base(image->executable));
}

static void assess_command(struct report *report, struct run_ending ending, bool saw_threads)
{
    if (ending.kind == ENDING_INTERRUPTED || ending.kind == ENDING_AWAITED)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "the command was interrupted%s, so what it had yet to run was not checked",
                        ending.kind == ENDING_AWAITED ? " or is still running" : "");
    else if (ending.kind == ENDING_KILLED)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "the command crashed or was killed, with status %d, so what it had yet to "
                        "run was not checked",
                        ending.status);
    else if (ending.status && !saw_threads)
        assurance_limit(report, VOIDS_ASSURANCE,
                        "the command failed with status %d before it ran anything to check",
                        ending.status);
    else if (ending.status)
        assurance_limit(report, LISTED,
                        "the command failed with status %d, so some of it may not have run (cargo "
                        "test goes on after a failure only with --no-fail-fast)",
                        ending.status);
}

void endings_assess(struct report *report, const struct model *model, bool saw_threads)
{
    struct run_ending ending = model->summary.ending;
    assess_command(report, ending, saw_threads);
    if (ending.kind == ENDING_INTERRUPTED || ending.kind == ENDING_AWAITED)
        return;
    VEC_EACH (image, model->images)
        assess_image(report, *image);
}
