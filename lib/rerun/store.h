/* A recording with what the tools have stored in its trace: symbols, owners and verdicts. */
#ifndef ENVRACE_RERUN_STORE_H
#define ENVRACE_RERUN_STORE_H

#include "rerun/recording.h"

/* Stored symbols go into SYMBOLS. The message does not repeat the path. */
struct recording *store_open(const char *path, const struct recording_options *options,
                             struct symbols *symbols, struct error *error);

/* Put the owners and verdicts in the recording's trace. */
bool store_verdicts(const struct recording *recording, struct error *error);

#endif
