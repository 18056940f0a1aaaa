/* Running a command with its output in hand, whole and as it comes. */
#ifndef ENVRACE_TOOLS_FIX_CAPTURE_H
#define ENVRACE_TOOLS_FIX_CAPTURE_H

#include "launch/process.h"

struct capture {
    struct process_request request; /* the caller gives the arguments and the time limit */
    /* For each line of stdout and stderr, with its line end if it has one. */
    void (*on_line)(struct capture *capture, const char *line);
    void (*on_bytes)(struct capture *capture); /* may be NULL; either may move the time limit */
    void *context;
    VEC(char) line;
};

bool capture_run(struct capture *capture, struct process_result *result, struct error *error);

#endif
