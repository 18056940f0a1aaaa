/*
 * Taking over libtest-mimic's trials in a rerun. A recording only looks on, but a schedule must
 * stop a trial before it begins, and the harness takes only one filter.
 */
#ifndef ENVRACE_RUNTIME_HOOKS_MIMIC_GATE_H
#define ENVRACE_RUNTIME_HOOKS_MIMIC_GATE_H

#include "runtime/hosts/mimic_list.h"
#include "runtime/record/thread.h"

/* Have the plan's trials announce themselves, and the others be ignored. SELF is busy. */
void mimic_gate_trials(struct thread *self, const struct trial_list *list);

#endif
