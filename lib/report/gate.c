#include "report/gate.h"

#include "report/blind_spots/unshown.h"

/* What does not count as it stands, but might have if it had been tried to the end. */
struct open_races {
    size_t cut_short;
    size_t never_rerun;
    size_t unproven;
};

static void add_open_race(struct open_races *open, const struct report *report,
                          const struct finding *race)
{
    if (race->unfinished)
        open->cut_short++;
    else if (report->fail_on == FAIL_ON_FAILING && !race->doubt && race->verdict == VERDICT_NONE)
        open->never_rerun++;
    else if ((!race->is_suspect && race->reason) || race->unexplained)
        open->unproven++;
}

static void explain_open_races(struct report *report, const struct open_races *open)
{
    if (open->cut_short)
        VEC_PUSH(report->blind_spots,
                 "the reruns ended before everything was settled, so there may be worse than is "
                 "shown; run again, with a larger --budget if it ran out");
    if (open->never_rerun)
        VEC_PUSH(report->blind_spots,
                 arena_format(&report->arena,
                              "%zu race%s not rerun, and only reruns show what --fail-on failing "
                              "counts; use `envrace run`, without --no-confirm",
                              open->never_rerun, open->never_rerun == 1 ? " was" : "s were"));
    if (open->unproven)
        VEC_PUSH(report->blind_spots,
                 arena_format(&report->arena,
                              "%zu race%s neither proven to fail a test nor shown to be harmless",
                              open->unproven, open->unproven == 1 ? " was" : "s were"));
}

enum gate_result gate_judge(struct report *report)
{
    struct open_races open = {0};
    size_t counted = 0;
    VEC_EACH (finding, report->findings) {
        if (report->fail_on != FAIL_ON_FAILING || finding_severity(finding) >= SEVERITY_CRASH)
            counted++;
        else
            add_open_race(&open, report, finding);
    }
    VEC_EACH (suspect, report->suspects) {
        if (report->fail_on == FAIL_ON_SUSPECT)
            counted++;
        else
            add_open_race(&open, report, suspect);
    }
    VEC_EACH (accepted, report->accepted)
        open.cut_short += accepted->accepted_as_latent && accepted->unfinished;
    report->unfinished = open.cut_short || open.never_rerun || open.unproven;
    explain_open_races(report, &open);

    if (counted)
        return GATE_TRIPPED;
    unshown_explain_untried(report);
    if (!report->complete || report->unfinished)
        return GATE_UNSURE;
    if (report->findings.count)
        VEC_PUSH(report->notes, "no race was seen to fail a test and none can crash, so "
                                "--fail-on failing lets this run pass");
    return GATE_PASSED;
}
