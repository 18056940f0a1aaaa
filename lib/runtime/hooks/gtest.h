/* Listening to what GoogleTest prints. No other module's printf passes through the library. */
#ifndef ENVRACE_RUNTIME_HOOKS_GTEST_H
#define ENVRACE_RUNTIME_HOOKS_GTEST_H

#include <string.h>

#include "runtime/core/state.h"
#include "runtime/hosts/gtest.h"

/* CODE lies in the module that GoogleTest is part of. */
void gtest_listen(uintptr_t code);

/* After CALLER has read the variable NAME. */
static inline void gtest_notice_read(const struct caller *caller, const char *name)
{
    if (UNLIKELY(name && name[0] == GTEST_FIRST_READ[0]) && strcmp(name, GTEST_FIRST_READ) == 0)
        gtest_listen(caller->pc);
}

#endif
