/* Orders in which several writers are in the middle of their changes while a reader runs. */
#ifndef ENVRACE_RERUN_ORDERS_OVERLAPS_H
#define ENVRACE_RERUN_ORDERS_OVERLAPS_H

#include "rerun/orders/script.h"

/* For the readers of resources that different tests change, and that have failed no test so far. */
void overlaps_run(struct scripts *scripts);

#endif
