/* What is read of one run. */
#ifndef ENVRACE_TRACE_FILE_RUNS_H
#define ENVRACE_TRACE_FILE_RUNS_H

#include "trace/records.h"
#include "trace/ring.h"

struct run_summary {
    uint32_t number;
    unsigned version; /* of the format that it was recorded in */
    unsigned marks;   /* enum run_mark */
    struct run_ending ending;
    uint32_t clock_origin; /* as in struct trace_run */
    uint64_t lost;         /* events that should have been kept and found no room */
    uint64_t cycled;       /* cycling events that gave way or found no room */
    bool partly_replaced;  /* some of its kept records gave way to a later run */
};

struct run_records {
    /*
     * Sorted by image, then seq, with no two equal. Each has a known type, nonzero image and seq,
     * counts within the limits of records.h, enumerations in range and a tail that fits, with
     * every string terminated. What one record says about another is not checked.
     */
    const struct record_head **items;
    size_t count;
    uint64_t unfinished; /* reserved by a writer that died, or is still at work */
    uint64_t damaged;    /* stretches that fail their checksum or the checks above */
    bool cut;            /* the file ends before some of this run's records */
};

#endif
