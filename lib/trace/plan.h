/* What passes between `envrace` and the library it starts. Both come from one build. */
#ifndef ENVRACE_TRACE_PLAN_H
#define ENVRACE_TRACE_PLAN_H

#include <stddef.h>
#include <stdint.h>

#include "trace/hash.h"
#include "trace/points.h"

/*
 * ENVRACE_RUN holds this number in decimal. It names the trace too, so that a command that is
 * given another ENVRACE_TRACE starts a run of its own there. Run 0 means "do not record".
 */
static inline uint64_t run_ticket(const char *trace_path, uint32_t run)
{
    return hash_text(trace_path) << 32 | run;
}

/* A trace of this name is a rerun's, on a disk with ample room, so its blocks are not reserved. */
#define SPARSE_TRACE_NAME "envrace-sparse-rerun.bin"

/* ---- A schedule on disk: the file that ENVRACE_PLAN names ---- */

#define PLAN_MAGIC UINT64_C(0x326e616c70766e65)
#define NO_GROUP UINT32_MAX

enum plan_flag {
    PLAN_PATIENT = 1 << 0,    /* a wait that has a time limit does not count as blocked */
    PLAN_QUIET = 1 << 1,      /* the tool reads the output, so drop flags that reshape it */
    PLAN_LATE_GATE = 1 << 2,  /* in the first step, others run freely up to their own access */
    PLAN_BY_ARRIVAL = 1 << 3, /* whoever passes the first point is group 0, all others group 1 */
    PLAN_CONTROL = 1 << 4,    /* each group's changes to hidden resources are kept from the rest */
    PLAN_BLIND = 1 << 5,      /* they are kept from one read of the group's own instead */
    PLAN_BRIEF = 1 << 6,      /* a control ends when the last thread to reach a point goes on */
    PLAN_IN_TURN = 1 << 7,    /* the tests of one group run one at a time */
    PLAN_ENDLESS = 1 << 8,    /* the program never exits, so the tool is told when to end it */
};

/* Texts are offsets from the plan's start. */
struct plan_party {
    uint64_t lineage; /* of one thread; 0 for a test with the threads that it starts */
    uint32_t group;
    uint32_t test; /* "" outside a test harness */
};

/* GROUP runs, while the others wait, until it has passed POINT for the ORDINALth time. */
struct plan_step {
    uint32_t group;
    uint32_t point;
    uint32_t ordinal;
    uint32_t resource;
    uint32_t under_std_lock; /* Rust's own lock is held at the point, and is dropped first */
    uint32_t hands_over;     /* the group, plus one, that goes on first if this one is blocked */
    uint32_t
        meets; /* PLAN_ENDLESS: the points, as bits, that stand for the next step's POINT_END */
};

struct plan_hidden {
    uint32_t resource;
    uint32_t shared_writes; /* its first writes, which all see; they leave its baseline */
    uint32_t spares_names;  /* a read that names it finds the real value; a child does not */
};

enum {
    PLAN_WATCH_WORDS = 32
};

#define ALL_READS UINT32_MAX

/* Followed by its parties, its steps, its hidden resources, its sights and its texts. */
struct plan {
    uint64_t magic;
    uint64_t patience; /* nanoseconds that a step may take */
    uint32_t size;
    uint32_t flags;
    uint32_t party_count;
    uint32_t step_count;
    uint32_t hidden_count;
    uint32_t group_count;
    uint32_t program; /* the executable's base name */
    uint32_t harness; /* its host flag, if tests are named and are spans of a thread; else 0 */
    uint32_t seed;    /* of GoogleTest's shuffle; 0 for none */
    uint32_t unused;
    struct plan_step blind; /* PLAN_BLIND: the read */

    /* A bit for each resource whose reads get a record each. Other names may share the bit. */
    uint64_t watched[PLAN_WATCH_WORDS];
};

static inline unsigned plan_watch_bit(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash_mix(hash, (unsigned char)name[i]);
    return (unsigned)(hash % (PLAN_WATCH_WORDS * UINT64_C(64)));
}

static inline const struct plan_party *plan_parties(const struct plan *plan)
{
    return (const struct plan_party *)(plan + 1);
}

static inline const struct plan_step *plan_steps(const struct plan *plan)
{
    return (const struct plan_step *)(plan_parties(plan) + plan->party_count);
}

static inline const struct plan_hidden *plan_hidden(const struct plan *plan)
{
    return (const struct plan_hidden *)(plan_steps(plan) + plan->step_count);
}

/* By group, then hidden resource: how many of the group's reads are shown the baseline. */
static inline const uint32_t *plan_sights(const struct plan *plan)
{
    return (const uint32_t *)(plan_hidden(plan) + plan->hidden_count);
}

static inline const char *plan_text(const struct plan *plan, uint32_t offset)
{
    return (const char *)plan + offset;
}

/* ---- Messages to the pipe that ENVRACE_TOOL names; they hold secrets, so never a file ---- */

enum message_kind {
    MESSAGE_LAUNCH = 1, /* strings: executable, folder, the arguments, the environment */
    MESSAGE_VALUE,      /* strings: name, value */
    MESSAGE_REACHED,    /* the order is over; an empty string, and plan_key() for the image */
};

/* Tells apart the reruns that are under way together. */
static inline uint32_t plan_key(const char *path)
{
    return (uint32_t)hash_text(path);
}

/* Followed by strings that each end in NUL. */
struct message {
    uint32_t kind;
    uint32_t image;
    uint32_t argument_count;
    uint32_t terminals;   /* bit N: descriptor N is one, up to 2 */
    uint64_t fingerprint; /* of a value, under its process's key */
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
