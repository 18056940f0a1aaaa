#include "launch/runner.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "output/inert.h"

#define LEAST_PATIENCE_SECONDS 0.25
#define STARTING_SECONDS 5.0
#define NANOSECONDS 1e9

/* Each step may use its patience up, and have it renewed. */
enum {
    PATIENCES_PER_RERUN = 8
};

double rerun_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

static void show_progress(const struct rerunner *runner, const struct race *race)
{
    if (!runner->shows_progress)
        return;
    struct arena arena = {0};
    fprintf(stderr, "\r\033[Kenvrace: rerun %zu, for %.32s (%zu of %zu)",
            runner->recording->reruns + 1, inert_line(&arena, race->name), runner->race_number,
            runner->race_count);
    arena_free(&arena);
}

void rerun_clear_progress(const struct rerunner *runner)
{
    if (runner->shows_progress && runner->recording->reruns)
        fputs("\r\033[K", stderr);
}

static bool has_time(struct rerunner *runner)
{
    if (process_interrupted())
        return error_set(&runner->obstacle, "the reruns were interrupted");
    if (rerun_clock() >= runner->deadline)
        return error_set(&runner->obstacle, "the time budget of %g s ran out; raise --budget",
                         runner->budget);
    return true;
}

static bool execute(struct rerunner *runner, const struct race *race, const struct launch *launch,
                    struct rerun *rerun)
{
    struct environment environment = {0};
    environment_copy(&environment, launch->environment);
    double own_limit =
        STARTING_SECONDS + PATIENCES_PER_RERUN * (double)rerun->direction.patience / NANOSECONDS;
    double left = runner->deadline - rerun_clock();
    bool ran = direction_prepare(&rerun->direction, &environment, runner->scratch, &rerun->schedule,
                                 race->name, &runner->obstacle);
    struct process_request request = {.program = launch->executable,
                                      .arguments = launch->arguments,
                                      .environment = environment.entries.items,
                                      .folder = *launch->folder ? launch->folder : NULL,
                                      .quiet = true,
                                      .time_limit = left > 0 && left < own_limit ? left : own_limit,
                                      .watched_fd = runner->inbox->fd,
                                      .on_readable = inbox_receive,
                                      .context = runner->inbox};
    ran = ran && process_run(&request, &rerun->result, &runner->obstacle);
    environment_free(&environment);
    return ran;
}

struct rerun *rerun_perform(struct rerunner *runner, const struct race *race,
                            const struct schedule *schedule, unsigned patience)
{
    const struct launch *launch = inbox_launch(runner->inbox, race->image);
    if (!has_time(runner))
        return NULL;
    if (!launch || access(launch->executable, X_OK) != 0) {
        error_set(&runner->obstacle,
                  launch ? "%s no longer exists, so it cannot be run again"
                         : "how %s was started is not known",
                  path_base(race->image->executable));
        return NULL;
    }
    show_progress(runner, race);
    runner->recording->reruns++;
    struct rerun *rerun = must_allocate(1, sizeof *rerun);
    rerun->schedule = *schedule;
    rerun->schedule.flags |= PLAN_QUIET;
    rerun->direction.patience = patience * direction_patience(schedule, LEAST_PATIENCE_SECONDS);
    if (!execute(runner, race, launch, rerun) || process_interrupted() ||
        (rerun->result.timed_out && !has_time(runner)) ||
        !direction_load(&rerun->direction, runner->recording->model->symbols, &runner->obstacle)) {
        has_time(runner);
        rerun_free(rerun);
        return NULL;
    }
    rerun->performance =
        performance_read(rerun->direction.model, race, &rerun->schedule, rerun->direction.patience);
    return rerun;
}

void rerun_free(struct rerun *rerun)
{
    if (!rerun)
        return;
    performance_free(rerun->performance);
    direction_free(&rerun->direction);
    free(rerun->result.output);
    free(rerun);
}
