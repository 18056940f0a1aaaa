/* What each libc does to the environment's memory. The library and the tools must agree on it. */
#ifndef ENVRACE_TRACE_LIBC_H
#define ENVRACE_TRACE_LIBC_H

#include <stdbool.h>

#include "trace/records.h"

static inline bool op_writes_variable(enum access_op op)
{
    return op == OP_SETENV || op == OP_UNSETENV || op == OP_PUTENV || op == OP_CLEARENV;
}

/* Whether a call moves, shifts or frees part of the environment. */
static inline bool libc_call_moves(enum libc_kind libc, enum access_op op,
                                   enum access_effect effect)
{
    bool frees_strings = libc == LIBC_MUSL || libc == LIBC_APPLE;
    return op_writes_variable(op) && effect != EFFECT_NONE &&
           (effect != EFFECT_OVERWRITE || frees_strings);
}

#endif
