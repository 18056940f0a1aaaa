/* The throwaway world in which a rerun takes place. In each of them, no change to a file lasts. */
#ifndef ENVRACE_RERUN_WORLD_H
#define ENVRACE_RERUN_WORLD_H

#include "analysis/kinds.h"
#include "base/base.h"

/* From the most closed to the most open. Stored verdicts hold these numbers. */
enum world {
    WORLD_CLOSED,    /* private copies of the files, and a network of its own */
    WORLD_NETWORKED, /* private copies, and the machine's network */
    WORLD_OPEN       /* the machine itself, where only new files are real */
};

/* Who made a call, and when. */
struct deed {
    uint64_t actor; /* the OS's number for a thread of the command, or for a child of the command */
    uint64_t time;  /* on the trace's clock; 0 if there was no such call */
};

/* The first call that a sandbox could neither allow nor imitate. What follows it proves nothing. */
struct hindrance {
    const char *what; /* "connects to ..."; NULL if there was none */
    struct deed deed;
};

/* A file or folder that a rerun would have changed or removed, and the recording left alone. */
struct damage {
    struct damaged_file file;
    struct deed deed;
};

typedef VEC(struct damage) damage_list;

#endif
