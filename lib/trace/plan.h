/* What passes between `envrace` and the library it starts. Both come from one build. */
#ifndef ENVRACE_TRACE_PLAN_H
#define ENVRACE_TRACE_PLAN_H

#include <stdint.h>

#include "trace/hash.h"
#include "trace/records.h"

/*
 * ENVRACE_RUN holds this number in decimal. It names the trace too, so that a command that is
 * given another ENVRACE_TRACE starts a run of its own there. Run 0 means "do not record".
 */
static inline uint64_t run_ticket(const char *trace_path, uint32_t run)
{
    return hash_text(trace_path) << 32 | run;
}

/* ---- A directed schedule: the file that ENVRACE_PLAN names ---- */

#define PLAN_MAGIC UINT64_C(0x316e616c70766e65)
enum {
    PLAN_MAX_PARTIES = 256,
    PLAN_MAX_STEPS = 3,
    PLAN_PROGRAM_BYTES = 256
};

enum role {
    ROLE_NONE,
    ROLE_LEAD,
    ROLE_OTHER,
    ROLE_END
};

enum point {
    POINT_END,   /* every party of the role has ended */
    POINT_READ,  /* of the plan's variable */
    POINT_WRITE, /* of the plan's variable */
    POINT_MOVE,  /* a write of any name that moves the environment */
    POINT_CHILD,
    POINT_ARRIVAL, /* just before an access that names the plan's variable */
    POINT_KINDS
};

/* ROLE runs, while the other waits, until it has passed POINT for the ORDINALth time. */
struct plan_step {
    uint32_t role;
    uint32_t point;
    uint32_t ordinal;
};

enum casting {
    CAST_BY_TEST,    /* a party is a test with the threads that it starts */
    CAST_BY_LINEAGE, /* a party is one thread */
    CAST_BY_ARRIVAL, /* the first thread to reach the first point leads; for thread pools */
};

enum plan_flag {
    PLAN_PATIENT = 1 << 0,    /* a wait that has a time limit does not count as blocked */
    PLAN_SERIAL = 1 << 1,     /* run the tests one at a time */
    PLAN_QUIET = 1 << 2,      /* the tool reads the output, so drop flags that reshape it */
    PLAN_STOP_EARLY = 1 << 3, /* leave once the lead has ended with all others still shut out */
    PLAN_LATE_GATE = 1 << 4,  /* in the first step, others run freely up to their own access */
};

struct plan_party {
    uint64_t lineage;
    uint64_t role;
    char test[RECORD_MAX_NAME]; /* "" outside a test harness */
};

struct plan {
    uint64_t magic;
    uint64_t patience; /* nanoseconds that a step may take */
    uint32_t flags;
    uint32_t casting;
    uint32_t step_count;
    uint32_t party_count;
    struct plan_step steps[PLAN_MAX_STEPS];
    char variable[RECORD_MAX_NAME];
    char program[PLAN_PROGRAM_BYTES];        /* the executable's base name */
    _Alignas(8) struct plan_party parties[]; /* also for a 32-bit library */
};

/* ---- Messages to the pipe that ENVRACE_TOOL names; they hold secrets, so never a file ---- */

enum message_kind {
    MESSAGE_LAUNCH = 1, /* strings: executable, folder, the arguments, the environment */
    MESSAGE_VALUE,      /* strings: name, value */
};

/* Followed by strings that each end in NUL. */
struct message {
    uint32_t kind;
    uint32_t image;
    uint32_t argument_count;
};

/* A message travels in pieces that every pipe keeps whole. A named pipe, because sandboxes kill on
 * socket calls. */
struct message_piece {
    uint64_t sender;
    uint32_t offset; /* in the message */
    uint16_t size;
    uint16_t is_last;
    char bytes[496];
};

#endif
