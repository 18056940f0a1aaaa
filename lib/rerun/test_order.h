/* The order in which a harness that runs one test at a time has to run a schedule's. */
#ifndef ENVRACE_RERUN_TEST_ORDER_H
#define ENVRACE_RERUN_TEST_ORDER_H

#include "rerun/schedule.h"

/* A test is to run after all those of a lower rank. */
struct ranked_test {
    const char *name;
    uint32_t rank;
};

typedef VEC(struct ranked_test) ranked_list;

/* Each test once, sorted by rank. The caller frees the list. */
ranked_list test_order_of(const struct schedule *schedule);

#endif
