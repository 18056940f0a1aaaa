/* Naming what one party was blocked on until another woke it. */
#ifndef ENVRACE_ANALYSIS_GUARDS_H
#define ENVRACE_ANALYSIS_GUARDS_H

#include "analysis/outcome.h"

/* WAKE is the paused party's STAGE_WOKE, and POINT the access that it was paused at. */
struct outcome guards_describe(struct image *image, const struct record_stage *wake,
                               struct event *point);

#endif
