/* What each test did in one run, in the terms of its script: its path, and its view. */
#ifndef ENVRACE_RERUN_SEARCH_TRAIL_H
#define ENVRACE_RERUN_SEARCH_TRAIL_H

#include "rerun/search/views.h"

/* A meeting that took place. Its touches are the run's own. */
struct sighted {
    struct meeting meeting;
    const struct touch *touch;
    const struct touch *write;
};

/* Beside a move. */
struct footprint {
    const struct access *access;
    uint32_t ordinal; /* with the shared calls, as the scheduler counts */
};

struct trail {
    struct script *script;
    const struct party *test; /* in the run */
    VEC(struct move) moves;
    VEC(struct footprint) footprints;
    VEC(uint64_t) branches;
    VEC(struct sighted) meetings;
    VEC(uint64_t) views; /* the key after each read, and last that of the whole view */
    bool is_inexact;
    bool writes_unrecorded; /* a resource that the recording has no history of */
    bool has_new_wait;      /* see lock_span.h */
};

/* Zero-initialise it. */
struct trails {
    VEC(struct trail *) all;
    struct map by_script;
};

/* Of RERUN, or for NULL of the recording. Adds the calls that the scripts lack, but no path. */
void trails_read(struct trails *trails, struct scripts *scripts, const struct rerun *rerun);
void trails_free(struct trails *trails);

/* These return NULL if there is none. */
struct trail *trails_of(const struct trails *trails, const struct script *script);
const struct footprint *trail_footprint(const struct trail *trail, const struct call *call);

/* Add TRAIL's path to its script. IS_USUAL: whatever it lacks, no other test had a part in it. */
void trail_extend_script(struct scripts *scripts, const struct trail *trail, bool is_usual);

#endif
