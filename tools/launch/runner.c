#include "launch/runner.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/direction.h"
#include "launch/nursery.h"
#include "launch/process.h"
#include "launch/sandbox/report.h"
#include "launch/test_choice.h"
#include "rerun/mask/secrecy.h"
#include "trace/entrance.h"

enum {
    CROWDED_SLOWDOWN = 4
};

/* For a failure to show in a program that never exits, once its order has been reached. */
#define LINGER_SECONDS 0.25

/* One rerun from its start until it is released. Its folder and trace then serve another. */
struct job {
    char *folder;
    char *report_path;
    const struct rerun_request *request; /* NULL while it is free */
    const struct launch *launch;
    struct environment environment;
    char **narrowed;
    struct direction direction;
    struct sandbox_request sandbox;
    struct process_request command;
    struct process *process; /* while it runs */
    double started;
    struct sandbox_report report;
};

static double time_left(const struct process_runner *runner)
{
    return runner->started + runner->budget - clock_seconds();
}

static bool has_time(const struct process_runner *runner, struct error *error)
{
    if (process_interrupted())
        return error_set(error, "the reruns were interrupted");
    if (time_left(runner) <= 0)
        return error_set(error, "the time budget of %g s ran out; raise --budget", runner->budget);
    return true;
}

static struct job *free_job(struct process_runner *runner, struct error *error)
{
    VEC_EACH (job, runner->jobs) {
        if (!(*job)->request)
            return *job;
    }
    char *folder = must_format("%s/job-%zu", runner->scratch, runner->jobs.count);
    if (mkdir(folder, S_IRWXU) != 0) {
        error_set(error, "cannot make %s: %s", folder, strerror(errno));
        free(folder);
        return NULL;
    }
    struct job *job = must_allocate(1, sizeof *job);
    *job = (struct job){.folder = folder, .report_path = must_format("%s/report", folder)};
    VEC_PUSH(runner->jobs, job);
    return job;
}

static void clear(struct job *job)
{
    direction_free(&job->direction);
    environment_free(&job->environment);
    sandbox_report_free(&job->report);
    free(job->narrowed);
    *job = (struct job){.folder = job->folder, .report_path = job->report_path};
}

/* The job whose rerun has ended. NULL if there is none, or none yet and it may wait only BRIEFLY.
 */
static struct job *await_job(struct process_runner *runner, bool briefly)
{
    VEC(struct process *) running = {0};
    VEC_EACH (job, runner->jobs) {
        if ((*job)->process)
            VEC_PUSH(running, (*job)->process);
    }
    size_t index = running.count ? process_await(running.items, running.count, briefly) : 0;
    struct job *ended = NULL;
    VEC_EACH (job, runner->jobs) {
        const struct process *process = (*job)->process;
        runner->crowding.separation |= process ? process_separation(process) : 0;
        ended = index < running.count && process == running.items[index] ? *job : ended;
    }
    VEC_FREE(running);
    return ended;
}

static bool keeps_others_out(const struct job *job)
{
    return !job->sandbox.has_company || process_separation(job->process) == SEPARATION_KNOWN;
}

/* False if a rerun that is under way has to end first, or has ended meanwhile. */
static bool await_room(struct process_runner *runner, const struct rerun_request *request)
{
    enum room room;
    do {
        size_t under_way = 0;
        double load = 0;
        VEC_EACH (job, runner->jobs) {
            if (!(*job)->process)
                continue;
            if (keeps_others_out(*job))
                return false;
            under_way++;
            load += crowding_load(&runner->crowding, (*job)->request);
        }
        room = crowding_room(&runner->crowding, under_way, load, request);
    } while (room == ROOM_NOT_YET && !await_job(runner, true));
    return room == ROOM_ENOUGH;
}

static void receive(void *context)
{
    struct process_runner *runner = context;
    inbox_receive(runner->inbox);
    VEC_EACH (key, runner->inbox->reached) {
        VEC_EACH (each, runner->jobs) {
            struct job *job = *each;
            double limit = clock_seconds() - job->started + LINGER_SECONDS;
            if (job->process && limit < job->command.crowded_time_limit &&
                *key == plan_key(environment_get(&job->environment, "ENVRACE_PLAN")))
                job->command.time_limit = job->command.crowded_time_limit = limit;
        }
    }
    runner->inbox->reached.count = 0;
}

static bool prepare(struct process_runner *runner, struct job *job, struct error *error)
{
    const struct rerun_request *request = job->request;
    const struct launch *launch = job->launch;
    struct schedule quiet = *request->schedule;
    quiet.flags |= PLAN_QUIET | (request->image->is_endless ? PLAN_ENDLESS : 0);
    environment_copy(&job->environment, launch->environment);
    environment_unset(&job->environment, ENTRANCE_VARIABLE);
    if (!direction_prepare(&job->direction, &job->environment, job->folder, &quiet, request->image,
                           request->patience, error))
        return false;
    job->narrowed = test_choice_arguments(job->direction.plan, &job->environment, request->image,
                                          launch->arguments);
    job->sandbox =
        (struct sandbox_request){.world = request->world,
                                 .ends_at_misfit = request->world != WORLD_OPEN,
                                 .has_company = crowding_allows_company(&runner->crowding, request),
                                 .names = runner->names,
                                 .usual = runner->usual,
                                 .scratch = runner->scratch,
                                 .report = job->report_path,
                                 .passages = {job->direction.trace_path, runner->inbox->path}};
    double left = time_left(runner), crowded_limit = CROWDED_SLOWDOWN * request->time_limit;
    job->command = (struct process_request){
        .program = launch->executable,
        .arguments = job->narrowed ? job->narrowed : launch->arguments,
        .environment = job->environment.entries.items,
        .folder = *launch->folder ? launch->folder : NULL,
        .quiet = true,
        .terminals = launch->terminals,
        .time_limit = left > 0 && left < request->time_limit ? left : request->time_limit,
        .crowded_time_limit = left < crowded_limit ? left : crowded_limit,
        .sandbox = &job->sandbox,
        .nursery = runner->nursery,
        .watched_fd = runner->inbox->fd,
        .on_readable = receive,
        .context = runner};
    return true;
}

static enum run_result start(struct runner *base, const struct rerun_request *request,
                             struct error *error)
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
    if (!await_room(runner, request)) {
        error_set(error, "another rerun is under way");
        return RUN_MUST_WAIT;
    }
    struct job *job = free_job(runner, error);
    if (!job)
        return RUN_IMPOSSIBLE;
    progress_show(&runner->progress, request, time_left(runner));
    job->request = request;
    job->launch = launch;
    if (!prepare(runner, job, error)) {
        clear(job);
        return RUN_IMPOSSIBLE;
    }
    receive(runner); /* whatever the job's last rerun has left unread */
    job->started = clock_seconds();
    job->process = process_start(&job->command);
    return RUN_MADE;
}

static size_t gather_secrets(const struct process_runner *runner, struct arena *arena,
                             const struct image *image, const char *resource,
                             struct secret **secrets)
{
    const struct inbox *inbox = runner->inbox;
    return image->record->head.flags & IMAGE_VALUES
               ? 0
               : mask_gather(arena, inbox->written.items, inbox->written.count,
                             inbox_launch(inbox, image)->environment, resource, secrets);
}

/* A file is named though a variable holds its path, but not by a token. */
static void mask_damage(const struct process_runner *runner, const struct image *image,
                        struct sandbox_report *report)
{
    struct secret *secrets = NULL;
    size_t all =
        report->damage.count ? gather_secrets(runner, &report->arena, image, NULL, &secrets) : 0;
    size_t count = 0;
    for (size_t i = 0; i < all; i++) {
        if (secrets[i].name && secrecy_of(secrets[i].name, secrets[i].value) == SECRECY_LIKELY)
            secrets[count++] = secrets[i];
    }
    for (size_t i = 0; count && i < report->damage.count; i++) {
        char *masked = mask_text(report->damage.items[i].file.path, secrets, count);
        report->damage.items[i].file.path = arena_text(&report->arena, masked);
        free(masked);
    }
}

static void release(struct runner *base, struct execution *execution)
{
    (void)base;
    clear(execution->own);
    free(execution->output);
}

static enum run_result wait_for_next(struct runner *base, struct execution *execution,
                                     struct error *error)
{
    struct process_runner *runner = (struct process_runner *)base;
    struct job *job = await_job(runner, false);
    if (!job) {
        error_set(error, "no rerun is under way");
        return RUN_IMPOSSIBLE;
    }
    struct process_result result;
    struct sandbox_report *report = &job->report;
    bool ran = process_finish(job->process, &result, error);
    job->process = NULL;
    if (!sandbox_report_take(report, job->report_path, runner->usual) && ran)
        ran = error_set(error, "the sandbox of a rerun left no report in %s", job->folder);
    ran = report->trouble ? error_set(error, "%s", report->trouble) : ran;
    bool was_cut = (process_interrupted() || result.timed_out) && !has_time(runner, error);
    /* To be running still is all that such a program can do to pass. */
    if (result.timed_out && job->request->image->is_endless)
        result =
            (struct process_result){.cpu_seconds = result.cpu_seconds, .output = result.output};
    bool is_repeated = ran && !was_cut && report->is_cut_short;
    ran = ran && !was_cut && !is_repeated &&
          direction_load(&job->direction, job->request->image->model->symbols, error);
    mask_damage(runner, job->request->image, report);
    crowding_note_sharing(&runner->crowding, job->request, report->shares);
    if (ran)
        crowding_note_cpu(&runner->crowding, job->request, result.cpu_seconds);
    *execution = (struct execution){.request = job->request,
                                    .model = job->direction.model,
                                    .output = result.output,
                                    .status = result.status,
                                    .signal = result.signal,
                                    .timed_out = result.timed_out,
                                    .world = report->world,
                                    .damage = report->damage,
                                    .misfit = report->misfit,
                                    .hindrance = report->hindrance,
                                    .changes_files = report->changes_files,
                                    .own = job,
                                    .inherited = job->launch->environment};
    if (!ran)
        release(base, execution);
    return ran           ? RUN_MADE
           : was_cut     ? RUN_OUT_OF_TIME
           : is_repeated ? RUN_MUST_WAIT
                         : RUN_IMPOSSIBLE;
}

static char *mask(struct runner *base, const struct image *image, const char *resource,
                  const char *text)
{
    struct arena arena = {0};
    struct secret *secrets = NULL;
    size_t count = gather_secrets((struct process_runner *)base, &arena, image, resource, &secrets);
    char *masked = mask_text(text, secrets, count), *cut = mask_cut(masked);
    free(masked);
    arena_free(&arena);
    return cut;
}

static uint64_t digest(struct runner *base, uint64_t fingerprint)
{
    struct process_runner *runner = (struct process_runner *)base;
    if (!map_get(&runner->inbox->digests, &fingerprint, sizeof fingerprint))
        receive(runner);
    const uint64_t *known = map_get(&runner->inbox->digests, &fingerprint, sizeof fingerprint);
    return known ? *known : 0;
}

void runner_open(struct process_runner *runner, struct inbox *inbox, const char *scratch,
                 struct usual_files *usual)
{
    *runner = (struct process_runner){.runner = {start, wait_for_next, release, mask, digest},
                                      .inbox = inbox,
                                      .scratch = scratch,
                                      .usual = usual,
                                      .names = used_names_new()};
    runner->nursery = nursery_open(); /* after the names, which its keepers share */
}

void runner_begin(struct process_runner *runner, double budget, size_t jobs)
{
    runner->budget = budget;
    runner->crowding.jobs = jobs;
    runner->started = clock_seconds();
    runner->progress = progress_begin();
}

void runner_close(struct process_runner *runner)
{
    VEC_EACH (each, runner->jobs) {
        struct job *job = *each;
        struct process_result result = {0};
        struct error ignored;
        if (job->process)
            process_finish(job->process, &result, &ignored);
        free(result.output);
        clear(job);
        free(job->folder);
        free(job->report_path);
        free(job);
    }
    VEC_FREE(runner->jobs);
    nursery_close(runner->nursery);
    used_names_free(runner->names);
    crowding_free(&runner->crowding);
    progress_end(&runner->progress);
    *runner = (struct process_runner){0};
}
