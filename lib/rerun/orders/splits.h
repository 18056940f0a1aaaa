/* Orders in which both tests are paused, or a third one follows. */
#ifndef ENVRACE_RERUN_ORDERS_SPLITS_H
#define ENVRACE_RERUN_ORDERS_SPLITS_H

#include "rerun/orders/script.h"

struct splits *splits_new(struct scripts *scripts);
void splits_free(struct splits *splits);

/*
 * These are for the rivalries that have met, in races that have failed no test so far. The first
 * takes pairs of writers that have seen all of each other's states, as a failure there spares the
 * other writers their reruns.
 */
void splits_run_between_writers(struct splits *splits);
void splits_run_rest(struct splits *splits);

/* The state of WRITER's in which most is changed, HISTORY's resource included; or NULL. */
struct call *script_fullest_state(const struct script *writer, const struct use *use);

#endif
