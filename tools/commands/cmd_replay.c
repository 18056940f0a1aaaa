#include <stdio.h>

#include "commands/commands.h"
#include "commands/replay_command.h"
#include "commands/replay_cure.h"
#include "common/usage.h"
#include "launch/direction.h"
#include "launch/go_test.h"
#include "launch/preload.h"
#include "launch/process.h"
#include "launch/sandbox/entrance.h"
#include "launch/scratch.h"
#include "output/inert.h"
#include "output/standing.h"
#include "rerun/harness.h"
#include "rerun/replay.h"
#include "rerun/store.h"
#include "steps/reporting.h"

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
    struct sandbox_report sandboxes;
};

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

static bool arrange_sandboxes(const struct replay *replay, const struct image *image,
                              struct environment *environment, const char *scratch,
                              struct error *error)
{
    const struct verdict *verdict = recording_verdict(replay->recording, replay->race);
    struct usual_files usual = {0};
    VEC_EACH (hash, replay->recording->usual_files)
        usual_files_add(&usual, *hash);
    struct entrance entrance = {scratch,
                                verdict && verdict->schedule ? verdict->world : WORLD_NETWORKED,
                                &usual, path_base(image->executable)};
    bool is_ready = entrance_arrange(&entrance, environment, error);
    usual_files_free(&usual);
    return is_ready;
}

/* Force the order on the program that IMAGE ran. */
static bool force(struct replay *replay, const struct image *image, const char *scratch,
                  struct error *error)
{
    struct environment environment = {0};
    struct arena arena = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, "ENVRACE_TOOL");
    bool ran = preload_arrange(&environment, replay->command, scratch, error) &&
               direction_prepare(&replay->direction, &environment, scratch, &replay->schedule,
                                 image, replay->patience, error) &&
               arrange_sandboxes(replay, image, &environment, scratch, error);
    struct process_request request = {
        .arguments = ran ? go_test_arrange(&arena, replay->command, &environment, scratch) : NULL,
        .environment = environment.entries.items,
        .watched_fd = -1};
    ran = ran && process_run(&request, &replay->result, error) &&
          direction_load(&replay->direction, replay->symbols, error);
    entrance_take_report(scratch, &replay->sandboxes, NULL);
    environment_free(&environment);
    arena_free(&arena);
    return replay->sandboxes.trouble ? error_set(error, "%s", replay->sandboxes.trouble) : ran;
}

/* A rebuild may have given a plain program another name. NULL if RECORDED's own has run. */
static const struct image *find_renamed(const struct image *recorded, const struct model *model)
{
    const struct image *renamed = NULL;
    VEC_EACH (image, model->images) {
        if (strcmp(path_base((*image)->executable), path_base(recorded->executable)) == 0)
            return NULL;
        if (!renamed && (*image)->threaded && !image_is_tool(*image) && !rerun_harness_of(*image))
            renamed = *image;
    }
    return rerun_harness_of(recorded) ? NULL : renamed;
}

static bool perform(struct replay *replay, const char *scratch, struct error *error)
{
    const struct image *recorded = replay->race->among->image;
    replay->patience = LEAST_PATIENCE_NANOSECONDS + 2 * replay->schedule.slowest_party;
    if ((!replay->command && !(replay->command = replay_command_restore(recorded, error))) ||
        !force(replay, recorded, scratch, error))
        return false;
    const struct image *renamed = find_renamed(recorded, replay->direction.model);
    if (!renamed || process_interrupted())
        return true;
    struct direction unforced = replay->direction;
    replay->direction = (struct direction){0};
    bool ran = force(replay, renamed, scratch, error);
    direction_free(&unforced);
    return ran;
}

/* Whether the controls have shown that the race damages the file at PATH, or for NULL any file. */
static bool is_known_damage(const struct replay *replay, const char *path)
{
    const struct verdict *verdict = recording_verdict(replay->recording, replay->race);
    for (size_t i = 0; verdict && i < verdict->failures.count; i++) {
        const struct damaged_files *known = &verdict->failures.items[i].damage;
        for (size_t file = 0; file < known->count; file++) {
            if (!path || strcmp(known->items[file].path, path) == 0)
                return true;
        }
    }
    return false;
}

/* True if the damage is the race's. A stored path may have a value masked in it. */
static bool tell_damage(const struct replay *replay, enum replay_result result)
{
    struct arena arena = {0};
    VEC(struct damaged_file) files = {0};
    VEC_EACH (damage, replay->sandboxes.damage) {
        if (result == REPLAY_MET || is_known_damage(replay, damage->file.path))
            VEC_PUSH(files, damage->file);
    }
    const char *deeds = damage_words(&arena, (struct damaged_files){files.items, files.count});
    if (deeds)
        complain(command_name, "%s: outside its sandbox, this run would %s", replay->race->id,
                 inert_line(&arena, deeds));
    VEC_FREE(files);
    arena_free(&arena);
    return deeds && is_known_damage(replay, NULL);
}

static const char *party_name(const struct schedule *schedule, size_t index)
{
    const struct scheduled_party *party = &schedule->parties.items[index % schedule->parties.count];
    return party->test && !party->lineage ? party->test : index ? "another" : "one thread";
}

/* Returns the status, unless the command's own comes first. */
static int tell_outcome(const struct replay *replay, const struct rerun *rerun,
                        enum replay_result result, bool does_damage)
{
    const char *id = replay->race->id, *name = replay->race->name;
    const char *first = party_name(&replay->schedule, 0),
               *second = party_name(&replay->schedule, 1);
    if (result == REPLAY_NOT_TRIED) {
        complain(command_name, "%s: the order was not tried: the command did not run %s", id,
                 first);
        return STATUS_INCOMPLETE;
    }
    if (result == REPLAY_MET || replay->result.status || does_damage) {
        complain(command_name, "%s: forced the order of %s and %s on %s; %s", id, first, second,
                 name,
                 replay->result.status ? "the command failed"
                 : does_damage         ? "the command passed, but would have damaged files"
                                       : "the race is still there, but the command passed");
        return STATUS_RACES;
    }
    if (cure_is_possible(replay->race, rerun->image))
        return cure_tell(command_name, replay->race, replay->command,
                         replay->recording->options.sequential);
    complain(command_name,
             "%s: %s and %s did not meet on %s this time, although the program is unchanged", id,
             first, second, name);
    return STATUS_INCOMPLETE;
}

static int conclude(const struct replay *replay)
{
    struct rerun rerun = {
        .schedule = &replay->schedule,
        .execution = {.model = replay->direction.model, .status = replay->result.status},
        .patience = replay->patience};
    rerun_read(&rerun, replay->race->among->image);
    enum replay_result result = replay_judge(&rerun, replay->race);
    bool does_damage = tell_damage(replay, result);
    int status = STATUS_INCOMPLETE;
    if (!replay->direction.model->images.count) {
        char *cause = preload_explain_absence(replay->command);
        complain(command_name, "%s", cause);
        free(cause);
    } else if (!process_interrupted()) {
        status = tell_outcome(replay, &rerun, result, does_damage);
    }
    rerun_forget(&rerun);
    return replay->result.status ? replay->result.status : does_damage ? STATUS_RACES : status;
}

static int replay_race(struct replay *replay)
{
    struct error error = {0};
    char *scratch = NULL;
    replay->symbols = symbols_new();
    process_catch_interrupts();
    bool ran = find_race(replay, &error) && replay->race && (scratch = scratch_create(&error)) &&
               perform(replay, scratch, &error);
    int status = ran ? conclude(replay) : complain(command_name, "%s", error.message);
    sandbox_report_free(&replay->sandboxes);
    direction_free(&replay->direction);
    schedule_free(&replay->schedule);
    recording_close(replay->recording);
    symbols_free(replay->symbols);
    scratch_remove(scratch);
    return status;
}

static int execute(const struct options *options)
{
    if (!options->subject)
        return complain(command_name, "needs a race's id, as in `envrace replay 3f9a1c`");
    return replay_race(&(struct replay){.trace = options->trace,
                                        .run = options->run,
                                        .id = options->subject,
                                        .command = options->command});
}

const struct subcommand cmd_replay = {
    .name = "replay",
    .member = FOR_REPLAY,
    .operands = TAKES_SUBJECT_AND_COMMAND,
    .summary = "force one race's order, to see it fail or to see that a fix holds",
    .usage =
        "[OPTION...] ID [-- COMMAND...]\n"
        "\n"
        "Run COMMAND with the order of race ID forced on its real threads. A Rust test binary is\n"
        "narrowed to the tests involved. After a fix, it says what now prevents that order.\n"
        "Without COMMAND it runs the recorded one, and shows only the tests involved. Nothing\n"
        "that those tests do to a file lasts.\n",
    .statuses = "COMMAND's own if it failed; else 66 if the race is still there, 0 if it is\n"
                "shown to be cured, or 3 if neither is shown. 2 for bad usage or input.\n",
    .run = execute,
};
