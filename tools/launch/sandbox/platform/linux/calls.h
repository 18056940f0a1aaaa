/* The system calls that take a path, and the seccomp filter that stops them for an answer. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_CALLS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_CALLS_H

#include "launch/sandbox/guard.h"

/* Arguments are numbered from 1 here, and 0 is none. */
struct path_arguments {
    uint8_t base; /* a descriptor; with no text, it is the file itself */
    uint8_t text;
};

enum call_form {
    FORM_PLAIN,    /* its only pointers are its paths and its buffer, so the keeper can make it */
    FORM_CREAT,    /* plain, with the flags that creat() stands for */
    FORM_TRUNCATE, /* plain, and returns no descriptor */
    FORM_READLINK, /* plain, with the buffer's size after it */
    FORM_OPEN_HOW, /* plain, with the flags and the mode in a struct open_how */
    FORM_POINTERS, /* it has other pointers */
    FORM_ENTERS,   /* only the caller can enter a folder or a program */
    FORM_SOCKET,   /* likewise; the text is a struct sockaddr, and the next argument its size */
    FORM_LISTING,  /* getdents64() */
    FORM_MOUNT     /* it can give a real folder a second path */
};

struct call {
    long number;
    enum change_kind kind;
    struct path_arguments path;
    struct path_arguments source;
    uint8_t flags;
    uint8_t mode;
    uint8_t buffer;     /* it is filled by a call that only looks, and read by any other */
    bool stops_at_link; /* of the kinds that otherwise follow a final one */
    uint32_t size;      /* of the buffer; 0 if it holds a path */
    mode_t type;        /* as struct change has it for CHANGE_CREATE */
    enum call_form form;
};

/* NULL if the filter does not stop it. */
const struct call *call_numbered(long number);

/* Filter the calling process and all that it starts. Returns the listener, or -1 with errno set. */
int calls_filter(bool stops_looks);

#endif
