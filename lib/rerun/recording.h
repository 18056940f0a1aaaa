/* One run of one trace, with its races and what reruns have made of them. */
#ifndef ENVRACE_RERUN_RECORDING_H
#define ENVRACE_RERUN_RECORDING_H

#include "analysis/races/races.h"
#include "trace/plan.h"

/* An order to force on some parties of one image. */
struct schedule {
    enum casting casting;
    unsigned flags; /* enum plan_flag */
    struct party *lead;
    struct party *others[PLAN_MAX_PARTIES - 1];
    size_t other_count;
    struct plan_step steps[PLAN_MAX_STEPS];
    size_t step_count;
};

struct ruling {
    enum verdict_kind verdict;
    bool demoted; /* a finding whose parties turn out to wait for each other by spinning */
    bool fails;
    const char *guard;
    const char *reason;
    const char *failing_test;
    const char *failure;
    struct schedule *schedule; /* VERDICT_CONFIRMED: the order that shows the race best */
};

/* Whether an access's party held a sampled lock, as a rerun without company showed. */
struct correction {
    struct access *access;
    uint32_t key;
    bool held;
};

struct recording {
    const char *path;
    struct trace *trace;
    struct model *model;
    bool build_tools;
    race_list races;
    VEC(struct correction) corrections;
    size_t reruns;
    VEC(const char *) warnings;
};

/* RUN 0 picks the run that matters most. Stored symbols go into SYMBOLS. */
struct recording *recording_open(const char *path, uint32_t run, bool build_tools,
                                 struct symbols *symbols, struct error *error);
void recording_close(struct recording *recording);

bool recording_covers(const struct recording *recording, const struct image *image);

/* Judge IMAGE anew under the corrections. Cases that they clear are ruled guarded. */
void recording_apply_corrections(struct recording *recording, struct image *image);

/* A blank ruling on RACE, in place of any earlier one. */
struct ruling *recording_rule(struct race *race, enum verdict_kind verdict);

/* The corrections and rulings as text to store in the trace. The caller frees it. */
char *rulings_export(const struct recording *recording);

/* The text is not trusted. */
bool rulings_import(struct recording *recording, const char *text, size_t size,
                    struct error *error);

#endif
