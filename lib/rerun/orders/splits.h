/* Orders in which both tests are paused, or a third one follows. */
#ifndef ENVRACE_RERUN_ORDERS_SPLITS_H
#define ENVRACE_RERUN_ORDERS_SPLITS_H

#include "rerun/orders/script.h"

/* For the rivalries that have met, in races that have failed no test so far. */
void splits_run(struct scripts *scripts, const rivalry_list *rivalries);

/* The state of WRITER's in which most is changed, HISTORY's resource included; or NULL. */
struct call *script_fullest_state(const struct script *writer, const struct use *use);

#endif
