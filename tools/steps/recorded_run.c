#include "steps/recorded_run.h"

#include "base/clock.h"
#include "common/status.h"
#include "launch/direction.h"
#include "launch/go_test.h"
#include "launch/preload.h"
#include "launch/scratch.h"
#include "launch/test_list.h"
#include "rerun/settle.h"

struct recorded_run recorded_run_for(const struct options *options)
{
    return (struct recorded_run){.command = options->command,
                                 .trace = options->trace,
                                 .budget = options->budget,
                                 .depth = options->depth,
                                 .jobs = options->jobs};
}

/* Ever more rarely, and with at most a tenth of a CPU spent on reading the trace over again. */
static void keep_up(const struct recorded_run *run, struct process *process)
{
    const double shortest_pause = 0.002, growth = 1.0 / 16, share = 0.1;
    double start = clock_seconds(), spent = 0, pause = shortest_pause;
    while (process_runs_on(process, pause)) {
        spent += look_ahead(run->ahead, run->trace, run->number);
        double age = clock_seconds() - start, owed = spent / share - age;
        pause = age * growth > shortest_pause ? age * growth : shortest_pause;
        pause = owed > pause ? owed : pause;
    }
}

/* The trace keeps the ending, so that a later report on it says the same. */
static bool run_to_its_ending(struct recorded_run *run, const struct process_request *request,
                              struct error *error)
{
    struct run_ending ending = {ENDING_AWAITED, 0};
    struct error ignored; /* a trace that the command has spoilt is refused when it is read */
    trace_store_ending(run->trace, run->number, ending, &ignored);
    struct process *process = process_start(request);
    /* At first the command shares this CPU. */
    const double head_start = 0.004;
    process_runs_on(process, head_start);
    scratch_sweep(run->scratch);
    if (run->ahead)
        keep_up(run, process);
    process_await(&process, 1, false);
    if (!process_finish(process, &run->result, error))
        return false;
    ending.kind = process_interrupted() ? ENDING_INTERRUPTED
                  : run->result.signal  ? ENDING_KILLED
                                        : ENDING_EXITED;
    ending.status = (uint16_t)run->result.status;
    trace_store_ending(run->trace, run->number, ending, &ignored);
    return true;
}

bool recorded_run_record(struct recorded_run *run, struct error *error)
{
    usual_files_begin(&run->usual);
    run->scratch = scratch_create(error);
    if (!run->scratch)
        return false;
    if (!run->trace)
        run->trace = arena_format(&run->arena, "%s/trace.bin", run->scratch);
    struct environment environment = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, "ENVRACE_TOOL");
    if (run->is_audit)
        environment_set(&environment, AUDIT_VARIABLE, run->scratch);
    bool ready = preload_arrange(&environment, run->command, run->scratch, error) &&
                 (!run->will_settle || inbox_open(&run->inbox, run->scratch, error)) &&
                 (run->number = direction_record(&environment, run->trace, error));
    if (ready && run->will_settle) {
        environment_set(&environment, "ENVRACE_TOOL", run->inbox.path);
        usual_files_await_tick(&run->usual, run->scratch);
    }
    char *const *command = go_test_arrange(&run->arena, run->command, &environment, run->scratch);
    struct process_request request = {.arguments = command,
                                      .environment = environment.entries.items,
                                      .quiet = run->is_quiet,
                                      .watched_fd = run->will_settle ? run->inbox.fd : -1,
                                      .on_readable = run->will_settle ? inbox_receive : NULL,
                                      .context = &run->inbox};
    bool ran = ready && run_to_its_ending(run, &request, error);
    run->inbox.is_recording = false;
    if (ran && run->will_settle)
        runner_open(&run->runner, &run->inbox, run->scratch, &run->usual);
    environment_free(&environment);
    return ran;
}

void recorded_run_settle(struct recorded_run *run, struct recording *recording,
                         struct settle_options *options)
{
    usual_files_end(&run->usual, recording->model);
    /* A command that failed may have stopped short of some tests. */
    if (!run->result.status)
        test_list_check(recording, &run->inbox, run->scratch);
    runner_begin(&run->runner, run->budget, run->jobs);
    options->depth = run->depth;
    options->command_failed = run->result.status != 0;
    settle(recording, &run->runner.runner, options);
    runner_close(&run->runner);
    recording->is_settled = true;
    VEC_EACH (hash, run->usual.hashes)
        VEC_PUSH(recording->usual_files, *hash);
}

void recorded_run_explain_absence(const struct recorded_run *run, const struct recording *recording,
                                  struct report *report)
{
    if (!recording->model->images.count) {
        char *cause = preload_explain_absence(run->command);
        report->blind_spots.count = 0;
        VEC_PUSH(report->blind_spots, arena_text(&report->arena, cause));
        report->runs.items[0].command = run->command[0];
        free(cause);
    }
}

int recorded_run_status(const struct recorded_run *run, int status)
{
    if (status == STATUS_RACES)
        return status;
    return run->result.status      ? run->result.status
           : process_interrupted() ? 128 + process_interrupted()
                                   : status;
}

void recorded_run_finish(struct recorded_run *run)
{
    if (run->number)
        trace_finish_run(run->trace, run->number);
    runner_close(&run->runner);
    inbox_close(&run->inbox);
    usual_files_free(&run->usual);
    scratch_remove(run->scratch);
    free(run->result.output);
    arena_free(&run->arena);
}
