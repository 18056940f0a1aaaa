/* Narrowing a libtest binary to a plan's tests, whichever way cargo or a runner started it. */
#ifndef ENVRACE_RUNTIME_HOSTS_LIBTEST_H
#define ENVRACE_RUNTIME_HOSTS_LIBTEST_H

#include "trace/plan.h"

/* Start the binary anew with only those tests, side by side, unless it only lists them. */
void libtest_narrow(const struct plan *plan);

#endif
