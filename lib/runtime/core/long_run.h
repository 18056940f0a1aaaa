/*
 * How a run that goes on for ever stays in a fixed space.
 *
 * Its first records are all kept. Once they fill a quarter of the trace the run is long: its
 * history cycles, and only what later records depend on, and one example of each call site, is
 * still kept. An image that begins after that is transient: all of its records cycle, until it
 * proves to last. If it crashes, record/rescue.c keeps what shows that.
 */
#ifndef ENVRACE_RUNTIME_CORE_LONG_RUN_H
#define ENVRACE_RUNTIME_CORE_LONG_RUN_H

#include "runtime/core/state.h"

/* How many sixteenths of the trace a run's kept records may fill before these stop being kept. */
enum long_run_share {
    SHARE_OF_HISTORY = 4,
    SHARE_OF_NEW_IMAGES = 5,
    SHARE_OF_EXAMPLES = 6,
    SHARE_OF_MARKS = 7, /* see record/repeats.h */
    SHARE_OF_CRASHES = 9
};

static inline bool long_run_affords(enum long_run_share share)
{
    /* Tests and reruns end, and their verdicts need every record. */
    const struct trace_run *run = runtime.ring.run;
    return LIKELY(PEEK(run->kept_chunks) <= runtime.ring.chunk_count * share / 16) ||
           run_marks(PEEK(run->state)) & RUN_RAN_TESTS || runtime.directed;
}

static inline bool long_run_has_begun(void)
{
    return !long_run_affords(SHARE_OF_HISTORY);
}

/* The class of a record of TYPE that would be kept in a short run. */
enum ring_class long_run_class(enum record_type type);

static inline uint32_t long_run_era_at(uint32_t claims)
{
    return claims / (runtime.ring.chunk_count / 16 + 1) + 1;
}

/* From 1. It moves on while a record that is made now is sure to stay. */
static inline uint32_t long_run_era(void)
{
    return long_run_era_at(PEEK(runtime.ring.header->claims));
}

#endif
