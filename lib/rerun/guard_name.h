/* Naming what a party waited for. */
#ifndef ENVRACE_RERUN_GUARD_NAME_H
#define ENVRACE_RERUN_GUARD_NAME_H

#include "rerun/outcome.h"

/* What WAKE released, after a pause at POINT. It lives as long as RERUN. */
const char *guard_name(const struct rerun *rerun, const struct record_scheduler *wake,
                       const struct access *point);

/* Whether it would hold the other back whenever that arrived, unlike a lock. */
bool guard_is_one_way(const struct rerun *rerun, const struct waking *waking);

#endif
