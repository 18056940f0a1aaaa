#include "fix/round.h"

#include <unistd.h>

#include "common/usage.h"
#include "launch/process.h"
#include "launch/system.h"
#include "report/blind_spots/sequential.h"
#include "report/gate.h"

static bool record(struct round_request *request, const struct round *first, char *trace,
                   struct round *round, struct error *error)
{
    static char run[] = "run", trace_option[] = "--trace", format[] = "--format=text",
                output_option[] = "--output", separator[] = "--", no_confirm[] = "--no-confirm";
    char *self = system_own_path();
    if (!self)
        return error_set(error, "cannot find this program's own file");
    char *report = must_format("%s/report", request->scratch);
    char *own[] = {self, run, trace_option, trace, format, output_option, report};
    VEC(char *) arguments = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        VEC_PUSH(arguments, own[i]);
    VEC_EACH (option, request->options)
        VEC_PUSH(arguments, *option);
    if (round->is_reversed)
        VEC_PUSH(arguments, no_confirm);
    VEC_PUSH(arguments, separator);
    for (char *const *word = request->command; *word; word++)
        VEC_PUSH(arguments, *word);
    VEC_PUSH(arguments, NULL);

    struct suite_request suite = {.arguments = arguments.items,
                                  .through_envrace = true,
                                  .reverses_terminal = round->is_reversed,
                                  .shown = round->is_reversed ? SHOWN_NOTHING
                                           : first            ? SHOWN_OUTLINE
                                                              : SHOWN_ALL,
                                  .hidden = report,
                                  .earlier = first ? &first->run : NULL,
                                  .enclosure = first ? &request->enclosure : NULL};
    unlink(report);
    bool ran = suite_run(&suite, &round->run, error);
    if (ran && !round->run.hung && !process_interrupted() && access(report, F_OK) != 0)
        ran = error_set(error, "the command was not recorded, so there is nothing to go by");
    VEC_FREE(arguments);
    free(report);
    free(self);
    return ran;
}

static bool load_report(const struct round_request *request, char *trace, struct round *round,
                        struct error *error)
{
    struct analysis_options options = reporting_analysis_options(request->reporting);
    options.variables = true;
    round->analysis = analysis_new(&options);
    if (!reporting_add_trace(round->analysis, trace, error))
        return false;
    struct report *report = analysis_report(round->analysis);
    if (!reporting_set_aside(request->reporting, report, error))
        return false;
    gate_judge(report);
    VEC_EACH (finding, report->findings) {
        if (report->fail_on != FAIL_ON_FAILING || finding_severity(finding) >= SEVERITY_CRASH)
            VEC_PUSH(round->races, finding);
    }
    VEC_EACH (suspect, report->suspects) {
        if (report->fail_on == FAIL_ON_SUSPECT)
            VEC_PUSH(round->races, suspect);
    }
    const char *note = sequential_reason(&report->arena, analysis_recording(round->analysis));
    note = note ? note : sequential_suggestion(report);
    if (note && request->rounds == 1)
        complain("envrace fix", "%s", note);
    round->report = report;
    return true;
}

static bool record_and_load(struct round_request *request, const struct round *first,
                            struct round *round, struct error *error)
{
    char *trace = must_format("%s/trace-%u.bin", request->scratch, ++request->rounds);
    bool done =
        record(request, first, trace, round, error) &&
        (round->run.hung || process_interrupted() || load_report(request, trace, round, error));
    free(trace);
    return done;
}

bool round_run(struct round_request *request, const struct round *first, struct round *round,
               struct error *error)
{
    *round = (struct round){0};
    if (first)
        return record_and_load(request, first, round, error);
    struct enclosure *enclosure = &request->enclosure;
    *enclosure = (struct enclosure){.scratch = request->scratch, .command = request->command};
    usual_files_begin(&enclosure->usual);
    usual_files_await_tick(&enclosure->usual, request->scratch);
    bool done = record_and_load(request, NULL, round, error);
    if (round->report)
        usual_files_end(&enclosure->usual, analysis_recording(round->analysis)->model);
    return done;
}

bool round_run_reversed(struct round_request *request, const struct round *first,
                        struct round *round, struct error *error)
{
    *round = (struct round){.is_reversed = true};
    return record_and_load(request, first, round, error);
}

struct suite_record round_record(const struct round *round)
{
    return (struct suite_record){.recording =
                                     round->report ? analysis_recording(round->analysis) : NULL,
                                 .report = round->report,
                                 .failures = {round->run.failures.items, round->run.failures.count},
                                 .at_terminal = round->run.at_terminal};
}

void round_free(struct round *round)
{
    VEC_FREE(round->races);
    analysis_free(round->analysis);
    suite_run_free(&round->run);
    *round = (struct round){0};
}
