#include <getopt.h>
#include <stdio.h>

#include "analysis/model/names.h"
#include "commands.h"
#include "launch/direction.h"
#include "launch/process.h"
#include "launch/scratch.h"
#include "report_options.h"
#include "rerun/outcome.h"
#include "usage.h"

enum {
    OPTION_HELP = 1000,
    OPTION_TRACE,
    OPTION_RUN
};

/* Generous, since a replay that gives up too soon fails to fail. */
#define LEAST_PATIENCE_SECONDS 1.5

static const char command_name[] = "envrace replay";

struct replay {
    const char *trace;
    uint32_t run;
    const char *id;
    char *const *command;
    struct symbols *symbols;
    struct recording *recording;
    const struct race *race;
    struct schedule schedule;
    struct direction direction;
    struct process_result result;
};

static int print_help(void)
{
    fputs(
        "usage: envrace replay [OPTION...] ID -- COMMAND...\n"
        "\n"
        "Run COMMAND with the order of race ID forced on its real threads. A Rust test binary is\n"
        "narrowed to the tests involved. After a fix, it says what now prevents that order.\n"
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
        bool fails = (*race)->ruling && (*race)->ruling->fails;
        if (strcasecmp((*race)->id, id) == 0 && (!found || fails))
            found = *race;
    }
    return found;
}

static bool is_proven(const struct race *race)
{
    return race && race->ruling && race->ruling->schedule;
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
    while (count-- > 0 && !is_proven(replay->race)) {
        if (replay->run ? runs[count].number != replay->run : !runs[count].marks)
            continue;
        struct recording *recording =
            recording_open(replay->trace, runs[count].number, false, replay->symbols, &cause);
        const struct race *race = recording ? race_with_id(recording, replay->id) : NULL;
        bool is_better =
            race && (!replay->race || is_proven(race) || race->state > replay->race->state);
        recording_close(is_better ? replay->recording : recording);
        replay->recording = is_better ? recording : replay->recording;
        replay->race = is_better ? race : replay->race;
    }
    trace_close(trace);
    if (!replay->race)
        return error_set(error, "%s holds no race %s; `envrace-report %s` lists those that it does",
                         replay->trace, replay->id, replay->trace);
    if (!schedule_for_replay(replay->race, &replay->schedule))
        return error_set(
            error, "race %s has no order to force: its parties cannot be run again on their own",
            replay->id);
    return true;
}

static bool perform(struct replay *replay, const char *scratch, struct error *error)
{
    struct environment environment = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, "ENVRACE_TOOL");
    replay->schedule.flags |= PLAN_PATIENT;
    replay->direction.patience = direction_patience(&replay->schedule, LEAST_PATIENCE_SECONDS);
    bool ran = preload_arrange(&environment, replay->command, scratch, error) &&
               direction_prepare(&replay->direction, &environment, scratch, &replay->schedule,
                                 replay->race->name, error);
    struct process_request request = {
        .arguments = replay->command, .environment = environment.entries.items, .watched_fd = -1};
    ran = ran && process_run(&request, &replay->result, error) &&
          direction_load(&replay->direction, replay->symbols, error);
    environment_free(&environment);
    return ran;
}

static void tell_outcome(const struct replay *replay, struct performance *performance)
{
    const struct schedule *schedule = &replay->schedule;
    struct outcome outcome = {0};
    struct party *party = schedule->others[0];
    for (size_t i = 0; i < schedule->other_count; i++) {
        struct outcome own = performance_outcome(performance, schedule->others[i]);
        if (own.kind > outcome.kind) {
            outcome = own;
            party = schedule->others[i];
        }
    }
    const char *id = replay->race->id, *name = replay->race->name;
    const char *lead = names_party(schedule->lead), *other = names_party(party);
    if (outcome.kind == OUTCOME_CONFIRMED || outcome.kind == OUTCOME_UNSEEN)
        complain(command_name, "%s: forced the order of %s and %s on %s; %s", id, lead, other, name,
                 replay->result.status ? "the command failed"
                                       : "the race is still there, but the command passed");
    else if (outcome.kind == OUTCOME_GUARDED)
        complain(command_name,
                 "%s: the order is now prevented by %s: %s waited until %s was done with %s", id,
                 outcome.guard, other, lead, name);
    else if (outcome.kind == OUTCOME_LEAD_ABSENT || outcome.kind == OUTCOME_OTHER_ABSENT)
        complain(command_name,
                 "%s: the access is gone: %s no longer makes the access to %s that raced", id,
                 outcome.kind == OUTCOME_LEAD_ABSENT ? lead : other, name);
    else
        complain(command_name,
                 "%s: could not force the order: %s did not get to %s while %s was paused, and no "
                 "lock shows why",
                 id, other, name, lead);
}

static int conclude(const struct replay *replay)
{
    struct model *model = replay->direction.model;
    struct performance *performance =
        performance_read(model, replay->race, &replay->schedule, replay->direction.patience);
    bool tried = performance_was_cast(performance);
    if (!model->images.count) {
        char *cause = preload_explain_absence(replay->command);
        complain(command_name, "%s", cause);
        free(cause);
    } else if (!tried && !process_interrupted()) {
        complain(command_name,
                 "%s: the order was not tried: the command did not run %s, or that is gone",
                 replay->race->id, names_party(replay->schedule.lead));
    } else if (!process_interrupted()) {
        tell_outcome(replay, performance);
    }
    performance_free(performance);
    return replay->result.status || tried ? replay->result.status : STATUS_INCOMPLETE;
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
    /* Options may stand on either side of the id. */
    for (;;) {
        int option = getopt_long(argc, argv, "+:h", options, NULL);
        if (option == -1 && (replay.id || optind == argc || strcmp(argv[optind - 1], "--") == 0))
            break;
        if (option == -1)
            replay.id = argv[optind++];
        else if (option == OPTION_HELP || option == 'h')
            return print_help();
        else if (option == OPTION_TRACE)
            replay.trace = optarg;
        else if (option != OPTION_RUN)
            return complain_of_option(command_name, option, argv);
        else if (!reporting_parse_run(optarg, &replay.run, &error))
            return complain(command_name, "%s", error.message);
    }
    if (!replay.id || optind == argc)
        return complain(
            command_name,
            "needs a race's id and a command, as in `envrace replay 3f9a1c -- cargo test`");
    replay.command = argv + optind;
    return execute(&replay);
}
