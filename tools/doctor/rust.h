/* The doctor's trial of the Rust toolchain that cargo picks in the current folder. */
#ifndef ENVRACE_TOOLS_DOCTOR_RUST_H
#define ENVRACE_TOOLS_DOCTOR_RUST_H

#include "base/base.h"

enum doctor_outcome {
    WORKS,
    LIMITED,
    BROKEN
};

/* Put a small crate in SCRATCH through `SELF run`. TEXT is set to a line for the user. */
enum doctor_outcome doctor_try_rust(struct arena *arena, const char *self, const char *scratch,
                                    const char **text);

#endif
