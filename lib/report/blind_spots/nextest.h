/* cargo-nextest gives each test a process, which hides the races that `cargo test` has. */
#ifndef ENVRACE_REPORT_NEXTEST_H
#define ENVRACE_REPORT_NEXTEST_H

#include "rerun/recording.h"

/* If nextest ran RECORDING's tests, a note with the command that checks the rest; else NULL. */
const char *nextest_advice(struct arena *arena, const struct recording *recording);

#endif
