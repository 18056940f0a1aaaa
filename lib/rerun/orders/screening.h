/*
 * Showing a slow possible reader the states of several unrelated writers in one run. A pass stands
 * for each of those states. Anything else leaves them to be shown one by one.
 *
 * One value can hide the harm of another, so this must never lead to an all-clear. It is done only
 * once some race is proven to fail a test.
 */
#ifndef ENVRACE_RERUN_ORDERS_SCREENING_H
#define ENVRACE_RERUN_ORDERS_SCREENING_H

#include "rerun/orders/script.h"

/* Mark the readers that await it. They should face no one until screening_run() has been called. */
void screening_choose(struct scripts *scripts);

/* False if none was waiting. */
bool screening_run(struct scripts *scripts);

#endif
