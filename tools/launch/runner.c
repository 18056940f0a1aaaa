#include "launch/runner.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "launch/direction.h"
#include "launch/process.h"
#include "launch/test_choice.h"
#include "output/inert.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_left(const struct process_runner *runner)
{
    return runner->started + runner->budget - now();
}

static void show_progress(struct process_runner *runner, const struct rerun_request *request)
{
    if (runner->image != request->image) {
        runner->image = request->image;
        runner->image_started = now();
    }
    if (!runner->shows_progress)
        return;
    struct arena arena = {0};
    fprintf(stderr, "\r\033[Kenvrace: rerun %zu, for %.24s", runner->reruns + 1,
            inert_line(&arena, request->resource ? request->resource : ""));
    if (request->orders_done && request->orders_planned > request->orders_done) {
        size_t orders = request->orders_planned - request->orders_done;
        double estimate =
            (now() - runner->image_started) / (double)request->orders_done * (double)orders;
        fprintf(stderr, "; %zu orders queued, about %.0f s", orders,
                estimate < time_left(runner) ? estimate + 0.5 : time_left(runner));
    }
    arena_free(&arena);
}

static bool has_time(const struct process_runner *runner, struct error *error)
{
    if (process_interrupted())
        return error_set(error, "the reruns were interrupted");
    if (time_left(runner) <= 0)
        return error_set(error, "the time budget of %g s ran out; raise --budget", runner->budget);
    return true;
}

static bool execute(const struct process_runner *runner, const struct rerun_request *request,
                    const struct launch *launch, struct direction *direction,
                    struct process_result *result, struct error *error)
{
    struct environment environment = {0};
    environment_copy(&environment, launch->environment);
    struct schedule quiet = *request->schedule;
    quiet.flags |= PLAN_QUIET;
    double left = time_left(runner);
    bool ran = direction_prepare(direction, &environment, runner->scratch, &quiet, request->image,
                                 request->patience, error);
    char **narrowed =
        test_choice_arguments(direction->plan, &environment, request->image, launch->arguments);
    struct process_request process = {
        .program = launch->executable,
        .arguments = narrowed ? narrowed : launch->arguments,
        .environment = environment.entries.items,
        .folder = *launch->folder ? launch->folder : NULL,
        .quiet = true,
        .time_limit = left > 0 && left < request->time_limit ? left : request->time_limit,
        .watched_fd = runner->inbox->fd,
        .on_readable = inbox_receive,
        .context = runner->inbox};
    ran = ran && process_run(&process, result, error);
    environment_free(&environment);
    free(narrowed);
    return ran;
}

static void release(struct runner *base, struct execution *execution)
{
    (void)base;
    direction_free(execution->own);
    free(execution->own);
    free(execution->output);
}

static enum run_result run(struct runner *base, const struct rerun_request *request,
                           struct execution *execution, struct error *error)
{
    struct process_runner *runner = (struct process_runner *)base;
    const struct launch *launch = inbox_launch(runner->inbox, request->image);
    if (!launch || access(launch->executable, X_OK) != 0) {
        error_set(error,
                  launch ? "%s no longer exists, so it cannot be run again"
                         : "how %s was started is not known",
                  path_base(request->image->executable));
        return RUN_IMPOSSIBLE;
    }
    if (!has_time(runner, error))
        return RUN_OUT_OF_TIME;
    show_progress(runner, request);
    runner->reruns++;
    struct direction *direction = must_allocate(1, sizeof *direction);
    struct process_result result = {0};
    bool ran = execute(runner, request, launch, direction, &result, error);
    bool was_cut = (process_interrupted() || result.timed_out) && !has_time(runner, error);
    ran = ran && !was_cut && direction_load(direction, request->image->model->symbols, error);
    *execution =
        (struct execution){direction->model, result.output, result.status,      result.signal,
                           result.timed_out, direction,     launch->environment};
    if (!ran)
        release(base, execution);
    return ran ? RUN_MADE : was_cut ? RUN_OUT_OF_TIME : RUN_IMPOSSIBLE;
}

static char *mask(struct runner *base, const struct image *image, const char *resource,
                  const char *text)
{
    const struct inbox *inbox = ((struct process_runner *)base)->inbox;
    struct arena arena = {0};
    struct secret *secrets = NULL;
    size_t count = 0;
    if (!(image->record->head.flags & IMAGE_VALUES))
        count = mask_gather(&arena, inbox->written.items, inbox->written.count,
                            inbox_launch(inbox, image)->environment, resource, &secrets);
    char *masked = mask_text(text, secrets, count), *cut = mask_cut(masked);
    free(masked);
    arena_free(&arena);
    return cut;
}

struct process_runner runner_begin(struct inbox *inbox, const char *scratch, double budget)
{
    const char *terminal = getenv("TERM");
    return (struct process_runner){.runner = {run, release, mask},
                                   .inbox = inbox,
                                   .scratch = scratch,
                                   .budget = budget,
                                   .started = now(),
                                   .shows_progress = isatty(STDERR_FILENO) &&
                                                     !(terminal && strcmp(terminal, "dumb") == 0)};
}

void runner_end(const struct process_runner *runner)
{
    if (runner->shows_progress && runner->reruns)
        fputs("\r\033[K", stderr);
}
