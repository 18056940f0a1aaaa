/* Naming what one party was blocked on until another woke it. */
#ifndef ENVRACE_RERUN_GUARD_NAME_H
#define ENVRACE_RERUN_GUARD_NAME_H

#include "rerun/outcome.h"

/* WAKE is the paused party's SCHEDULER_WOKE, and POINT the access that it was paused at. */
struct outcome guards_describe(struct image *image, const struct record_scheduler *wake,
                               struct access *point);

#endif
