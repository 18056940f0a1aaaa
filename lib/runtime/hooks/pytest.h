/* Following pytest's tests through the variable in which it names them. */
#ifndef ENVRACE_RUNTIME_HOOKS_PYTEST_H
#define ENVRACE_RUNTIME_HOOKS_PYTEST_H

#include "runtime/platform/platform.h"

/* For every program's writes. NAME need not end at LENGTH. */
void pytest_before_setting(const struct caller *caller, const char *name, size_t length,
                           const char *value);
void pytest_after_removing(const char *name, size_t length);

#endif
