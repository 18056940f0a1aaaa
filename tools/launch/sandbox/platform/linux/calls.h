/* The system calls that change a file, and the seccomp filter that stops them for an answer. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_CALLS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_CALLS_H

#include "launch/sandbox/guard.h"

/* Arguments are numbered from 1 here, and 0 is none. */
struct path_arguments {
    uint8_t base; /* a descriptor; with no text, it is the file itself */
    uint8_t text;
};

enum call_form {
    FORM_PLAIN,       /* its only pointers are its paths, so the keeper can make it too */
    FORM_POINTERS,    /* it has others */
    FORM_CREAT,       /* plain, with the flags that creat() stands for */
    FORM_TRUNCATE,    /* plain, and returns no descriptor */
    FORM_OPEN_HOW,    /* the flags are the first member of a struct open_how */
    FORM_SOCKET_NAME, /* the text is a struct sockaddr, and the next argument its size */
    FORM_MOUNT        /* it can give a real folder a second path */
};

struct call {
    long number;
    enum change_kind kind;
    struct path_arguments path;
    struct path_arguments source;
    uint8_t flags;
    uint8_t mode;
    bool stops_at_link; /* of the kinds that otherwise follow a final one */
    enum call_form form;
};

/* NULL if the filter does not stop it. */
const struct call *call_numbered(long number);

/* Filter the calling process and all that it starts. Returns the listener, or -1 with errno set. */
int calls_filter(void);

#endif
