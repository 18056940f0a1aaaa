/* Narrowing a binary of libtest or libtest-mimic to a plan's tests, whatever started it. */
#ifndef ENVRACE_RUNTIME_HOSTS_LIBTEST_H
#define ENVRACE_RUNTIME_HOSTS_LIBTEST_H

#include "trace/plan.h"

/* Start the binary anew with only those tests, side by side, unless it only lists them. */
void libtest_narrow(const struct plan *plan);

#endif
