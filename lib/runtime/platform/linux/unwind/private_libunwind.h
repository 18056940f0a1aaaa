/* libunwind, opened privately: once linked, it would take over the host's exception handling. */
#ifndef ENVRACE_RUNTIME_PLATFORM_PRIVATE_LIBUNWIND_H
#define ENVRACE_RUNTIME_PLATFORM_PRIVATE_LIBUNWIND_H

#include "runtime/platform/common/backtrace.h"

bool libunwind_load(void);
void libunwind_walk(struct backtrace *backtrace);

#endif
