/* Schedules as they are stored with a verdict. */
#ifndef ENVRACE_RERUN_SCHEDULE_JSON_H
#define ENVRACE_RERUN_SCHEDULE_JSON_H

#include <jansson.h>

#include "rerun/verdict.h"

json_t *schedule_to_json(const struct schedule *schedule);

/* These two trust nothing, and return NULL for what is no schedule. */
const struct schedule *schedule_from_json(struct arena *arena, json_t *json);

/* WITNESS gets the touches of RACE that its first two parties made, if there are such. */
const struct schedule *schedule_from_version_1(const struct race *race, json_t *json,
                                               struct witness *witness);

#endif
