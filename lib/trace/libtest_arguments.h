/* The arguments that make a binary of libtest or libtest-mimic run a plan's tests side by side. */
#ifndef ENVRACE_TRACE_LIBTEST_ARGUMENTS_H
#define ENVRACE_TRACE_LIBTEST_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

#include "trace/plan.h"

/* The bytes that libtest_arguments() needs. */
size_t libtest_arguments_size(char *const *given, const struct plan *plan);

/* Build them from the GIVEN ones in ARGUMENTS, which is zeroed. False if those only list tests. */
bool libtest_arguments(char *const *given, const struct plan *plan, char **arguments);

#endif
