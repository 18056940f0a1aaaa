/* Attaching to the trace. */
#ifndef ENVRACE_RUNTIME_START_H
#define ENVRACE_RUNTIME_START_H

#include "runtime/core/state.h"

void runtime_attach_once(void);

/* A hook may run before the library's constructor, so each whose call must not be missed does this
 * first. */
static inline void runtime_start(void)
{
    if (UNLIKELY(PEEK(runtime.phase) == PHASE_NEW))
        runtime_attach_once();
}

#endif
