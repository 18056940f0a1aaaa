#include "commands/replay_cure.h"

#include "common/status.h"
#include "common/usage.h"
#include "report/blind_spots/sequential.h"
#include "report/reporter.h"
#include "report/texts.h"
#include "steps/recorded_run.h"

static bool has_file(const struct image *image, const struct symbol_file *file)
{
    VEC_EACH (module, image->modules) {
        if (module->file == file)
            return true;
    }
    return false;
}

bool cure_is_possible(const struct race *race, const struct image *now)
{
    const struct image *recorded = race->among->image;
    VEC_EACH (module, now->modules) {
        bool is_known = module->record->head.flags & MODULE_MAIN;
        VEC_EACH (old, recorded->modules)
            is_known |= strcmp(module_path(old->record), module_path(module->record)) == 0;
        if (is_known && !has_file(recorded, module->file))
            return true;
    }
    return recorded->host & HOST_PYTHON;
}

static bool has_run(const struct recording *recording, const struct party *test)
{
    VEC_EACH (races, recording->images) {
        if (image_test((*races)->image, test->name))
            return true;
    }
    return false;
}

/* One of RACE's tests that RECORDING lacks, or NULL. */
static const char *find_missing_test(const struct recording *recording, const struct race *race)
{
    VEC_EACH (pair, race->pairs) {
        const struct party *tests[] = {pair->touch->test, pair->partner->test};
        for (size_t i = 0; i < COUNT_OF(tests); i++) {
            if (tests[i] && !has_run(recording, tests[i]))
                return tests[i]->name;
        }
    }
    return NULL;
}

/* What stands between the parties on RESOURCE, "" if nothing needs to, or NULL if something may
 * still be wrong. */
static const char *find_guard(const struct recording *recording, const char *resource)
{
    const char *guard = "";
    VEC_EACH (race, recording->races) {
        const struct verdict *verdict = recording_verdict(recording, *race);
        if (strcmp((*race)->name, resource) != 0)
            continue;
        if (!verdict || (verdict->kind != VERDICT_GUARDED && verdict->kind != VERDICT_UNNOTICED))
            return NULL;
    }
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->guard && strcmp((*verdict)->resource, resource) == 0)
            guard = (*verdict)->guard;
    }
    return guard;
}

static bool has_finding_on(const struct report *report, const char *resource)
{
    VEC_EACH (finding, report->findings) {
        if (texts_have(&finding->variables, resource))
            return true;
    }
    return false;
}

int cure_tell(const char *speaker, const struct race *race, char *const *command, bool sequential)
{
    struct recorded_run run = {.command = command,
                               .budget = DEFAULT_BUDGET_SECONDS,
                               .will_settle = true,
                               .is_quiet = true};
    struct analysis *analysis = analysis_new(&(struct analysis_options){.sequential = sequential});
    struct error error;
    bool passed = recorded_run_record(&run, &error) && !run.result.status &&
                  analysis_add_trace(analysis, run.trace, &error);
    struct recording *recording = passed ? analysis_recording(analysis) : NULL;
    const char *missing = passed ? find_missing_test(recording, race) : NULL, *guard = NULL;
    bool still_races = false;
    if (passed && !missing) {
        recorded_run_settle(&run, recording, &(struct settle_options){.only_resource = race->name});
        const struct report *report = analysis_report(analysis);
        still_races = has_finding_on(report, race->name);
        if (report->complete && !still_races && !texts_have(&report->masked, race->name))
            guard = find_guard(recording, race->name);
    }
    const char *reason = passed ? sequential_reason(&run.arena, recording) : NULL;
    if (reason)
        complain(speaker, "%s", reason);
    if (missing)
        complain(speaker, "%s: that order did not come about, but the command does not run %s",
                 race->id, missing);
    else if (!guard)
        complain(speaker,
                 "%s: that order did not come about, but %s is not shown to be safe; `envrace run` "
                 "says what is left",
                 race->id, race->name);
    else if (*guard)
        complain(speaker, "%s: the order is now prevented by %s, and so is every other on %s",
                 race->id, guard, race->name);
    else
        complain(speaker, "%s: the race is gone: nothing races on %s any more", race->id,
                 race->name);
    analysis_free(analysis);
    recorded_run_finish(&run);
    return guard ? STATUS_CLEAN : still_races ? STATUS_RACES : STATUS_INCOMPLETE;
}
