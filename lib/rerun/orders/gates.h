/* What one rerun shows of a lock, used for every pair of tests that takes it. */
#ifndef ENVRACE_RERUN_ORDERS_GATES_H
#define ENVRACE_RERUN_ORDERS_GATES_H

#include "rerun/orders/script.h"

struct gates *gates_new(struct scripts *scripts);
void gates_free(struct gates *gates);

/* A rival was shut out, as WAKING tells, while LEAD was paused at CALL with that OUTCOME. */
void gates_note_block(struct gates *gates, struct script *lead, struct call *call,
                      const struct rerun *rerun, const struct outcome *outcome,
                      const struct waking *waking);

/* Queue many tests on each newly found mutex, and see what each does while it holds it. */
void gates_survey(struct gates *gates);

/* The mutex under which both sides do all that they do with the resource, or NULL. */
const char *gates_between(const struct gates *gates, const struct rivalry *rivalry);

/* Whether the window that CALL opens was seen to end within one hold of LOCK. */
bool gates_span(const struct gates *gates, const struct call *call, const struct lock *lock);

#endif
