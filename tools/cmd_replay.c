#include <getopt.h>
#include <stdio.h>

#include "commands.h"
#include "launch/direction.h"
#include "launch/go_test.h"
#include "launch/preload.h"
#include "launch/process.h"
#include "launch/scratch.h"
#include "replay_command.h"
#include "replay_cure.h"
#include "report_options.h"
#include "rerun/replay.h"
#include "rerun/store.h"
#include "usage.h"

enum {
    OPTION_HELP = 1000,
    OPTION_TRACE,
    OPTION_RUN
};

/* Generous, since a replay that gives up too soon fails to fail. */
#define LEAST_PATIENCE_NANOSECONDS UINT64_C(1500000000)

static const char command_name[] = "envrace replay";

struct replay {
    const char *trace;
    uint32_t run;
    const char *id;
    char *const *command; /* NULL: the recorded one */
    struct symbols *symbols;
    struct recording *recording;
    const struct race *race;
    struct schedule schedule;
    uint64_t patience;
    struct direction direction;
    struct process_result result;
};

static int print_help(void)
{
    fputs(
        "usage: envrace replay [OPTION...] ID [-- COMMAND...]\n"
        "\n"
        "Run COMMAND with the order of race ID forced on its real threads. A Rust test binary is\n"
        "narrowed to the tests involved. After a fix, it says what now prevents that order.\n"
        "Without COMMAND it runs the recorded one, and shows only the tests involved.\n"
        "\n"
        "  --trace FILE   the trace that holds ID (default: $ENVRACE_TRACE, or else trace.bin)\n"
        "  --run N        look only in that run; the default is the latest that has ID\n"
        "  --help\n"
        "\n"
        "Exit status: COMMAND's own; 3 if it passed but the order could not be tried; 2 for bad\n"
        "usage or input.\n",
        stdout);
    return finish_stdout(command_name, STATUS_CLEAN);
}

static const struct race *race_with_id(const struct recording *recording, const char *id)
{
    const struct race *found = NULL;
    VEC_EACH (race, recording->races) {
        const struct verdict *verdict = recording_verdict(recording, *race);
        bool fails = verdict && verdict->failures.count;
        if (strcasecmp((*race)->id, id) == 0 && (!found || fails))
            found = *race;
    }
    return found;
}

static bool is_proven(const struct recording *recording, const struct race *race)
{
    const struct verdict *verdict = race ? recording_verdict(recording, race) : NULL;
    return verdict && verdict->schedule;
}

/* A later run, made after the fix, may no longer have the race, or have it only as a suspect. */
static bool find_race(struct replay *replay, struct error *error)
{
    struct error cause;
    struct trace *trace = trace_open(replay->trace, &cause);
    if (!trace)
        return error_set(error, "%s: %s", replay->trace, cause.message);
    size_t count;
    const struct run_summary *runs = trace_runs(trace, &count);
    while (count-- > 0 && !is_proven(replay->recording, replay->race)) {
        if (replay->run ? runs[count].number != replay->run : !runs[count].marks)
            continue;
        struct recording *recording =
            store_open(replay->trace, &(struct recording_options){.run = runs[count].number},
                       replay->symbols, &cause);
        const struct race *race = recording ? race_with_id(recording, replay->id) : NULL;
        bool is_better = race && (!replay->race || is_proven(recording, race) ||
                                  race->state > replay->race->state);
        recording_close(is_better ? replay->recording : recording);
        replay->recording = is_better ? recording : replay->recording;
        replay->race = is_better ? race : replay->race;
    }
    trace_close(trace);
    if (!replay->race)
        return error_set(error, "%s holds no race %s; `envrace-report %s` lists those that it does",
                         replay->trace, replay->id, replay->trace);
    if (!replay_schedule(replay->recording, replay->race, &replay->schedule))
        return error_set(
            error, "race %s has no order to force: its parties cannot be run again on their own",
            replay->id);
    return true;
}

static bool perform(struct replay *replay, const char *scratch, struct error *error)
{
    const struct image *image = replay->race->among->image;
    struct environment environment = {0};
    struct arena arena = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, "ENVRACE_TOOL");
    bool is_recorded = !replay->command;
    bool ran = !is_recorded || (replay->command = replay_command_restore(image, error));
    replay->patience = LEAST_PATIENCE_NANOSECONDS + 2 * replay->schedule.slowest_party;
    ran = ran && preload_arrange(&environment, replay->command, scratch, error) &&
          direction_prepare(&replay->direction, &environment, scratch, &replay->schedule, image,
                            replay->patience, error);
    struct process_request request = {
        .arguments = ran ? go_test_arrange(&arena, replay->command, &environment, scratch) : NULL,
        .environment = environment.entries.items,
        .watched_fd = -1};
    ran = ran && process_run(&request, &replay->result, error) &&
          direction_load(&replay->direction, replay->symbols, error);
    environment_free(&environment);
    arena_free(&arena);
    return ran;
}

static const char *party_name(const struct schedule *schedule, size_t index)
{
    const struct scheduled_party *party = &schedule->parties.items[index % schedule->parties.count];
    return party->test && !party->lineage ? party->test : index ? "another" : "one thread";
}

static void tell_outcome(const struct replay *replay, const struct rerun *rerun,
                         enum replay_result result)
{
    const char *id = replay->race->id, *name = replay->race->name;
    const char *lead = party_name(&replay->schedule, 0), *rival = party_name(&replay->schedule, 1);
    if (result == REPLAY_NOT_TRIED)
        complain(command_name, "%s: the order was not tried: the command did not run %s", id, lead);
    else if (result == REPLAY_MET || replay->result.status)
        complain(command_name, "%s: forced the order of %s and %s on %s; %s", id, lead, rival, name,
                 replay->result.status ? "the command failed"
                                       : "the race is still there, but the command passed");
    else if (cure_is_possible(replay->race, rerun->image))
        cure_tell(command_name, replay->race, replay->command,
                  replay->recording->options.sequential);
    else
        complain(command_name,
                 "%s: %s and %s did not meet on %s this time, although the program is unchanged",
                 id, lead, rival, name);
}

static int conclude(const struct replay *replay)
{
    struct rerun rerun = {
        .schedule = &replay->schedule,
        .execution = {.model = replay->direction.model, .status = replay->result.status},
        .patience = replay->patience};
    rerun_read(&rerun, replay->race->among->image);
    enum replay_result result = replay_judge(&rerun, replay->race);
    if (!replay->direction.model->images.count) {
        char *cause = preload_explain_absence(replay->command);
        complain(command_name, "%s", cause);
        free(cause);
    } else if (!process_interrupted()) {
        tell_outcome(replay, &rerun, result);
    }
    rerun_forget(&rerun);
    return replay->result.status || result != REPLAY_NOT_TRIED ? replay->result.status
                                                               : STATUS_INCOMPLETE;
}

static int execute(struct replay *replay)
{
    struct error error = {0};
    char *scratch = NULL;
    replay->symbols = symbols_new();
    process_catch_interrupts();
    bool ran = find_race(replay, &error) && replay->race && (scratch = scratch_create(&error)) &&
               perform(replay, scratch, &error);
    int status = ran ? conclude(replay) : complain(command_name, "%s", error.message);
    direction_free(&replay->direction);
    schedule_free(&replay->schedule);
    recording_close(replay->recording);
    symbols_free(replay->symbols);
    scratch_remove(scratch);
    return status;
}

int cmd_replay(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {"run", required_argument, NULL, OPTION_RUN},
        {0},
    };
    struct replay replay = {.trace = reporting_default_trace()};
    struct error error;
    for (int option; (option = next_option_around(argc, argv, options, &replay.id)) != -1;) {
        if (option == OPTION_HELP || option == 'h')
            return print_help();
        if (option == OPTION_TRACE)
            replay.trace = optarg;
        else if (option != OPTION_RUN)
            return complain_of_option(command_name, option, argv);
        else if (!reporting_parse_run(optarg, &replay.run, &error))
            return complain(command_name, "%s", error.message);
    }
    if (!replay.id)
        return complain(command_name, "needs a race's id, as in `envrace replay 3f9a1c`");
    replay.command = optind < argc ? argv + optind : NULL;
    return execute(&replay);
}
