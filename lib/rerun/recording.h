/* One run of one trace, with its races and what reruns have made of them. */
#ifndef ENVRACE_RERUN_RECORDING_H
#define ENVRACE_RERUN_RECORDING_H

#include "analysis/races/races.h"
#include "rerun/verdict.h"

/* The guard of a set-up that is made by hand. */
#define GUARD_SET_UP "a set-up that is made once"

struct recording_options {
    uint32_t run; /* 0 picks the run that matters most */
    bool build_tools;
    bool sequential;
    struct map promises; /* by image id: the project's file that makes it sequential anyway */
};

struct recording {
    const char *path;
    struct trace *trace;
    struct model *model;
    struct recording_options options;
    VEC(struct races *) images;   /* the races of each image that it covers */
    VEC(struct races *) outdated; /* as they were before owners and set-ups were known */
    race_list races;
    owner_facts facts;
    set_up_facts set_ups;
    VEC(struct verdict *) verdicts;
    struct map verdicts_by_race;
    struct map obstacles; /* by image id */
    bool is_settled;      /* it was given the reruns that it needed, if any */
    size_t reruns;
    VEC(uint64_t) usual_files; /* for a replay: hashes of the paths that a plain run changes */
    VEC(const char *)
    screened; /* as earlier releases stored: tests that saw values only in mixes */
    VEC(const char *) warnings;
};

/* Takes over MODEL and the promises of OPTIONS, and finds the races. */
struct recording *recording_new(struct model *model, const struct recording_options *options);
void recording_close(struct recording *recording);

bool recording_covers(const struct recording *recording, const struct image *image);

/* Why IMAGE's tests are not known by their names, to follow the program's name; or NULL. */
const char *recording_obstacle(const struct recording *recording, const struct image *image);
void recording_set_obstacle(struct recording *recording, const struct image *image,
                            const char *obstacle);

/* The project's file that says that IMAGE always runs one test at a time, or NULL. */
const char *recording_promise(const struct recording *recording, const struct image *image);

/* NULL if it does not cover IMAGE. */
struct races *recording_races_of(const struct recording *recording, const struct image *image);

/* Find IMAGE's races anew under its facts and set-ups. Those that are gone get a verdict of
 * guarded. */
struct races *recording_apply_facts(struct recording *recording, const struct image *image);

/* The verdict on a race of AMONG's image, blank at first. The race need not have been recorded. */
struct verdict *recording_need_verdict(struct recording *recording, const struct races *among,
                                       enum race_kind kind, const char *resource, const char *id);

/* NULL if no rerun has been tried. */
const struct verdict *recording_verdict(const struct recording *recording, const struct race *race);

/* List the races again, with those that only reruns showed. */
void recording_list_races(struct recording *recording);

#endif
