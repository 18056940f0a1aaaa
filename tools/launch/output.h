/* The first and last of what a quiet command prints. */
#ifndef ENVRACE_TOOLS_LAUNCH_OUTPUT_H
#define ENVRACE_TOOLS_LAUNCH_OUTPUT_H

#include "base/base.h"

/* Zero-initialise it. */
struct output {
    char *bytes; /* the head, then the tail as a ring */
    uint64_t total;
};

/* False once FD has ended. */
bool output_read(struct output *output, int fd);

/* All that was kept, with a NUL, and with no colours if it was ON_TERMINAL. The caller frees it. */
char *output_text(const struct output *output, bool on_terminal);

#endif
