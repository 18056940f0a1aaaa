/*
 * GoogleTest cannot be told an order, only a seed to shuffle with. Its shuffle is the same in every
 * release, so it is repeated here until a seed gives the order that is wanted.
 */
#ifndef ENVRACE_RERUN_HOSTS_GTEST_ORDER_H
#define ENVRACE_RERUN_HOSTS_GTEST_ORDER_H

#include <jansson.h>

#include "rerun/test_order.h"

/*
 * The seed under which the most of TESTS, which are sorted by rank, run in their order from the
 * first on; 0 if no shuffle is best. A suite's tests stay together and death tests come first, so
 * some orders have no seed. LISTING is --gtest_list_tests of all tests, as JSON.
 */
uint32_t gtest_seed_for(const json_t *listing, const struct ranked_test *tests, size_t count);

#endif
