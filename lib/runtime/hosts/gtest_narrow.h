/* Narrowing a GoogleTest binary to a plan's tests, whatever started it. */
#ifndef ENVRACE_RUNTIME_HOSTS_GTEST_NARROW_H
#define ENVRACE_RUNTIME_HOSTS_GTEST_NARROW_H

#include "trace/plan.h"

/* Start the binary anew with only those tests, in the plan's shuffle, unless it only lists them. */
void gtest_narrow(const struct plan *plan);

#endif
