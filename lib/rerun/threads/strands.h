/* What each thread does with the changed resources, and which two threads are worth ordering. */
#ifndef ENVRACE_RERUN_THREADS_STRANDS_H
#define ENVRACE_RERUN_THREADS_STRANDS_H

#include "rerun/settler.h"

typedef VEC(struct strand *) strand_list;

/* One thread's touches, by seq. A few turns of a loop stand for all, but each value is kept. */
struct strand {
    const struct thread *thread;
    touch_list touches;
    uint64_t places;      /* equal for threads that make the same calls */
    uint64_t values;      /* and for those that also write the same; 0 if it writes nothing */
    bool is_cut;          /* it writes too many values to keep each */
    strand_list partners; /* against which it is ordered; a few of each kind stand for all */
    bool interleaves;     /* in a rerun, it and a partner have got in each other's way */
};

/* Zero-initialise it. */
struct strands {
    strand_list all;
    struct map by_thread;
};

/* A confirmed race that has too many kinds of thread, or a cut strand, is left unproven. */
void strands_find(struct strands *strands, struct settler *settler);
void strands_free(struct strands *strands);

enum conflict {
    CONFLICT_NONE,  /* their order is fixed or does not matter, or a failure is known already */
    CONFLICT_APART, /* something keeps the two calls apart, but either may come first */
    CONFLICT_OPEN   /* reruns have brought such calls together */
};

enum conflict touches_conflict(struct settler *settler, const struct touch *one,
                               const struct touch *other, struct witness *witness);

/* The worst of TOUCH's with STRAND's. WITNESS gets the first such. */
enum conflict strand_conflict(struct settler *settler, const struct touch *touch,
                              const struct strand *strand, struct witness *witness);

static inline struct strand *strand_of(const struct strands *strands, const struct touch *touch)
{
    return map_get_of(&strands->by_thread, touch->access->thread);
}

/* Whether STRAND has a call to make after the first of TOUCH's. */
static inline bool strand_goes_on(const struct strand *strand, const struct touch *touch)
{
    return touch->access->calls > 1 || VEC_LAST(strand->touches)->access != touch->access;
}

/* The verdict on WITNESS as a value race, or for a child as an inherit race. */
struct verdict *witness_verdict(struct settler *settler, struct witness witness);

#endif
