/* An audit's rows: what each of its formats is made from. */
#ifndef ENVRACE_AUDIT_SITES_H
#define ENVRACE_AUDIT_SITES_H

#include "report/report.h"

/* The worst first. */
enum audit_state {
    AUDIT_UNSOUND,
    AUDIT_THREADED,
    AUDIT_ALONE,
    AUDIT_NOT_RUN,
    AUDIT_STATES
};

struct source_line {
    const char *path; /* absolute; NULL if no line is known */
    const char *file; /* from the root of the workspace, if it lies there */
    unsigned line;
    unsigned column;
    const char *function; /* may be NULL */
};

/* Code that searches the environment, and that no lock is known to keep from the write. */
struct audit_reader {
    const char *call;     /* "getaddrinfo", "getenv" */
    const char *under;    /* what the user's code called to get there, or NULL */
    const char *variable; /* "environ" for all of it */
    const char *party;
    const char *writer; /* the party whose write it can meet */
    struct source_line place;
    bool is_threads_start; /* it has no line of the user's, so PLACE is where its thread started */
    const char *doubt;     /* why the two may not meet after all; NULL in an unsound row */
};

/* Threads that were started at one place. */
struct audit_threads {
    const char *name; /* of the first */
    size_t count;
    struct source_line started;
};

struct audit_site {
    enum audit_state state;
    struct source_line place;
    const char *program; /* one that ran it, or NULL */
    const char *call;    /* "set_var", "setenv", or a dependency's function */
    uint64_t writes;
    struct texts variables;
    struct texts tests;
    struct texts callers; /* each as "file:line" */
    const struct audit_reader *reader;
    const struct audit_threads *threads;
    size_t thread_count;
    const char *evidence; /* why it has its state */
    const char *fix;      /* what would make it sound; NULL if it is */
};

struct audit {
    VEC(struct audit_site) sites; /* by state, then by file and line */
    size_t counts[AUDIT_STATES];
    const char *root;     /* of the workspace */
    const char *checkout; /* its top folder, which may lie above that */
    struct report *report;
    struct arena arena;
};

extern const char *const audit_state_names[AUDIT_STATES];

/* "src/main.rs:12", or failing that the function. */
const char *source_line_text(struct arena *arena, const struct source_line *place);

#endif
