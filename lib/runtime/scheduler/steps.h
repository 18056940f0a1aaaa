/* Moving through a plan's steps. SELF is busy. */
#ifndef ENVRACE_RUNTIME_SCHEDULER_STEPS_H
#define ENVRACE_RUNTIME_SCHEDULER_STEPS_H

#include "runtime/scheduler/state.h"

void steps_start(void);

/* Count an access of SELF's towards the steps. True if that completes the one under way and another
 * follows: the caller then calls steps_reach_point(). POINTS is a bit set. */
bool steps_count(struct thread *self, unsigned named_points, unsigned other_points,
                 const char *name, size_t length);
void steps_reach_point(struct thread *self);
void steps_miss_point(struct thread *self); /* in its place, if the thread cannot pause there */

void steps_end_party(struct thread *self);

/* Pass over a step whose parties have not shown up in time, as those that are gone will not. */
void steps_skip_absent(struct thread *self);

/* Nothing more will be forced, so a program that never exits can be ended. */
void steps_tell_tool(void);

#endif
