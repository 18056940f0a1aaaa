/* The places at which a schedule can pause a party. The scheduler and the planner count alike. */
#ifndef ENVRACE_TRACE_POINTS_H
#define ENVRACE_TRACE_POINTS_H

#include "trace/libc.h"

/* What a fork names, for POINT_ARRIVAL. */
#define FORK_RESOURCE "<fork>"

/* Stored schedules hold these numbers. */
enum point {
    POINT_END,   /* every party of the group has ended */
    POINT_READ,  /* of the step's resource */
    POINT_WRITE, /* of the step's resource */
    POINT_MOVE,  /* a write of any name that moves the environment */
    POINT_CHILD,
    POINT_ARRIVAL, /* just before an access that names the step's resource */
    POINT_WALK,
    POINT_KINDS
};

/* The point that stands for one access of its kind. */
static inline enum point point_of_op(enum access_op op)
{
    switch (op) {
    case OP_GETENV:
    case OP_SECURE_GETENV:
    case OP_PATH:
    case OP_CREATE:
        return POINT_READ;
    case OP_SPAWN:
    case OP_FORK:
    case OP_EXEC:
        return POINT_CHILD;
    case OP_WALK:
        return POINT_WALK;
    default:
        return POINT_WRITE;
    }
}

/* The points that an access passes, as a bit set. */
static inline unsigned points_passed(enum libc_kind libc, enum access_op op,
                                     enum access_effect effect, bool names_resource)
{
    enum point point = point_of_op(op);
    bool counts = point == POINT_READ || point == POINT_WRITE ? names_resource || op == OP_CLEARENV
                                                              : op != OP_EXEC;
    return (counts ? 1U << point : 0) | (libc_call_moves(libc, op, effect) ? 1U << POINT_MOVE : 0);
}

#endif
