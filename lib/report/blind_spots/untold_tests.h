/* Test binaries whose tests cannot be told apart. */
#ifndef ENVRACE_REPORT_UNTOLD_TESTS_H
#define ENVRACE_REPORT_UNTOLD_TESTS_H

#include "analysis/model/model.h"
#include "report/report.h"

/* Add the blind spot if IMAGE is one. libtest_obstacle() speaks for libtest. */
void untold_tests_assess(struct report *report, const struct image *image);

#endif
