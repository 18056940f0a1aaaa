/* Orders for two threads, or for two parties in a memory race. */
#ifndef ENVRACE_RERUN_THREADS_SCHEDULES_H
#define ENVRACE_RERUN_THREADS_SCHEDULES_H

#include "analysis/races/race.h"
#include "rerun/schedule.h"

/* The step that pauses TOUCH's party just after it, for a reader or FOR_CHILD to meet its value. */
struct step value_step(const struct races *among, const struct touch *touch, bool for_child,
                       bool by_thread);

/* The step that pauses TOUCH's party at its CALLth call, from 0. */
struct step pair_step(const struct race *race, const struct touch *touch, uint32_t call,
                      bool by_thread);

/* Whoever comes first to a call like PAUSED's is paused there, until another makes one like
 * RUNNING's.
 */
struct schedule pair_schedule_by_arrival(const struct race *race, const struct touch *paused,
                                         const struct touch *running);

/* The TURNth next worker of the pool that PARTY belongs to, or PARTY. */
const struct party *party_stand_in(const struct party *party, size_t turn);

#endif
