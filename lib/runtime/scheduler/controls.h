/*
 * Controls: the same order as a rerun that failed, with each group's changes kept from the others.
 * Whoever runs finds a hidden resource as its own group has changed it. Failing that, it finds the
 * prior value for as many reads as the plan allows, and after those the latest write, as in any
 * run.
 */
#ifndef ENVRACE_RUNTIME_SCHEDULER_CONTROLS_H
#define ENVRACE_RUNTIME_SCHEDULER_CONTROLS_H

#include "runtime/scheduler/state.h"

/* Each does nothing unless the plan is a control. The calling thread is busy. */
bool controls_start(void);

/* GROUP is about to run. NO_GROUP finds what the last group did, until that has ended. */
void controls_switch(uint32_t group);

/* GROUP goes on from the point of STEP. */
void controls_after_pause(uint32_t group, uint32_t step);

void controls_before_access(uint32_t group, const char *name, size_t length);
void controls_after_access(uint32_t group, enum access_op op, const char *name, size_t length);

#endif
