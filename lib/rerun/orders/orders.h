/* One function for each family of orders. Each tries them all, and tells the verdicts. */
#ifndef ENVRACE_RERUN_ORDERS_ORDERS_H
#define ENVRACE_RERUN_ORDERS_ORDERS_H

#include "rerun/settler.h"

/* Find the writes that are set-ups, which all the other orders must know. */
void settle_what_is_set_up(struct settler *settler);

/* Run the tests whose locks are in doubt one at a time, where a held lock can only be their own. */
void settle_owners(struct settler *settler);

/* Tests that may run at once. */
void settle_rivalries(struct settler *settler);

/* What a test leaves behind, and what is set up for all. */
void settle_leaks(struct settler *settler);
void settle_set_ups(struct settler *settler);

void settle_cached_values(struct settler *settler);

/* Threads that go on after their test has ended. */
void settle_strays(struct settler *settler);

/* Pairs of threads, and memory races between any parties. */
void settle_pairs(struct settler *settler);

#endif
