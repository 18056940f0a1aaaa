/* The order that `envrace replay` forces, and what came of it. */
#ifndef ENVRACE_RERUN_REPLAY_H
#define ENVRACE_RERUN_REPLAY_H

#include "rerun/outcome.h"
#include "rerun/recording.h"

/* Append RACE's proven order, or else the likeliest one. False if it has none. */
bool replay_schedule(const struct recording *recording, const struct race *race,
                     struct schedule *schedule);

enum replay_result {
    REPLAY_NOT_TRIED, /* its first party never ran */
    REPLAY_NOT_MET,
    REPLAY_MET
};

enum replay_result replay_judge(const struct rerun *rerun, const struct race *race);

#endif
