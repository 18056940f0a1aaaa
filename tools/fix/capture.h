/* Running a command with its output in hand, whole and as it comes. */
#ifndef ENVRACE_TOOLS_FIX_CAPTURE_H
#define ENVRACE_TOOLS_FIX_CAPTURE_H

#include "launch/process.h"

enum terminal_use {
    TERMINAL_NEVER,    /* its output goes to a pipe */
    TERMINAL_AS_USER,  /* to a terminal if this tool's does */
    TERMINAL_REVERSED, /* the other way round, and so for its input */
};

bool capture_has_terminal(enum terminal_use use);

struct capture {
    struct process_request request; /* the caller gives the arguments and the time limit */
    enum terminal_use terminal;
    /* For each line of stdout and stderr, with its line end if it has one. */
    void (*on_line)(struct capture *capture, const char *line);
    void (*on_bytes)(struct capture *capture); /* may be NULL; either may move the time limit */
    void *context;
    VEC(char) line;
};

bool capture_run(struct capture *capture, struct process_result *result, struct error *error);

#endif
