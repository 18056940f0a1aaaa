/*
 * libtest-mimic, whose trials share a few nameless workers and call nothing as they begin.
 *
 * Its list of trials is read when it prints how many there are. After that, a worker is running the
 * trial whose name its outermost frames hold. With no workers, each trial is announced in print.
 */
#ifndef ENVRACE_RUNTIME_HOSTS_MIMIC_H
#define ENVRACE_RUNTIME_HOSTS_MIMIC_H

#include "runtime/hosts/mimic_list.h"
#include "runtime/record/thread.h"

/* The number of trials if LINE is the harness's first, else 0. */
size_t mimic_count_in_title(const char *line, size_t size);

/* Called by the main thread while it prints that line. */
bool mimic_find_list(const struct thread *self, size_t count, struct trial_list *list);

/* Remember the names in LIST, before the harness takes it apart. */
bool mimic_take_list(const struct trial_list *list);

/* Whether a thread that SELF now starts is a worker. */
bool mimic_starts_worker(const struct thread *self);

/* The trial that the worker SELF has moved on to since the last call, or NULL. */
const char *mimic_new_trial(struct thread *self);

/* The trial that the main thread begins by printing LINE; "" if it has run its last; or NULL. */
const char *mimic_announced_trial(const char *line, size_t size);

/* If LINE is the harness's summary, visit the trials that workers ran without any call. */
void mimic_each_unseen_trial(const char *line, size_t size, struct thread *self,
                             void (*visit)(struct thread *, const char *name));

#endif
