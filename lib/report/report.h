/* The findings model: what every output format is made from. Strings may hold any byte but NUL. */
#ifndef ENVRACE_REPORT_REPORT_H
#define ENVRACE_REPORT_REPORT_H

#include "analysis/kinds.h"
#include "base/base.h"
#include "symbols/symbols.h"

enum evidence {
    EVIDENCE_PREDICTED,
    EVIDENCE_OBSERVED,
    EVIDENCE_CONFIRMED
};
/* The worst that a race can do, mildest first. */
enum hazard {
    HAZARD_NONE,
    HAZARD_WRONG_VALUE,
    HAZARD_MISSED_ENTRY,
    HAZARD_CRASH
};

struct texts {
    const char **items;
    size_t count;
};

struct report_access {
    const char *op; /* "getenv", "setenv", ..., "spawn" */
    bool writes;
    const char *variable; /* for "spawn", the variable that the child inherits */
    const char *value;    /* only under ENVRACE_VALUES=1, else NULL */
    const char *test;     /* NULL outside a test */
    const char *thread;   /* the OS's name for it, or "thread N" */
    const char *party;    /* what to call it: the test, or the thread with its start routine */
    const char *through;  /* the libc function that read it for itself, or the child's program */
    struct texts locks;
    struct texts doubtful_locks; /* held at that moment, perhaps by another party */
    const struct frame *stack;
    size_t depth;
    uint64_t count;
    bool crashed;       /* the process ended inside this call */
    bool possible;      /* a read whose use cannot be seen: a walk, a shell, a cached value */
    bool outlives_test; /* made by a thread that its test had not joined by its end */
};

struct failing_test {
    const char *test;    /* NULL for a plain program */
    const char *failure; /* its own message, values masked */
    bool needs_leftover; /* it fails unless the other party has run before it */
    struct trials trials;
};

struct finding {
    char id[8];
    enum race_kind kind;
    enum evidence evidence;
    enum hazard hazard; /* on the recorded libc */
    const char *variable;
    struct texts variables; /* all of them; more than one only for RACE_MEMORY */
    const char *program;    /* path of the executable */
    const char *title;      /* "APP_SOCKET is written by two tests that share no lock" */
    const char *risk;
    const char *elsewhere; /* RACE_MEMORY: the risk on other libcs; else NULL */
    const char *fix;
    const char *doubt;  /* suspects: why one trace cannot settle it */
    const char *replay; /* the command that forces it, or that settles a suspect */

    /* Grouped by party, the two that show the race best first. At least two parties, except when
     * a crash or an edited putenv buffer left only one. Parties past a limit have none here. */
    struct report_access *accesses;
    size_t access_count;
    struct texts parties; /* every party in the race, sorted */
    struct texts users;   /* every party that uses the variable, racing or not, sorted */
    const struct report_access *child_read; /* RACE_INHERIT: the child's own read, if traced */

    enum verdict_kind verdict;
    const char *guard;        /* VERDICT_GUARDED */
    const char *reason;       /* VERDICT_UNDECIDED */
    bool fails;               /* a directed order makes a test, or the program, fail */
    const char *failing_test; /* NULL for a plain program */
    const char *failure;      /* its own message, values masked; may have several lines */

    const struct failing_test *failing_tests; /* all that fail, failing_test first */
    size_t failing_test_count;
    struct trials trials; /* summed over them */
    bool latent;          /* confirmed, every order was tried, and no test noticed */
    size_t orders_tried;
    bool unfinished; /* the budget or an interrupt ended its reruns, so it may be worse */

    struct race *race; /* the analysis's own notes */
};

/* One line of a variable's timeline. Times are nanoseconds since the process started. */
struct timeline_event {
    uint64_t time;
    bool racing;
    struct report_access access; /* stack is empty past a limit of events per variable */
};

struct timeline_lane {
    const char *party;
    uint64_t start;
    uint64_t end;
    uint64_t changed_from; /* the window in which it has the variable changed; both 0 if none */
    uint64_t changed_until;
    struct timeline_event *events;
    size_t event_count;
};

enum variable_state {
    VARIABLE_READ_ONLY,
    VARIABLE_PRIVATE,
    VARIABLE_GUARDED,
    VARIABLE_SUSPECT,
    VARIABLE_RACY
};

struct variable_use {
    const char *name;
    const char *program;
    enum variable_state state;
    struct texts guards;
    struct timeline_lane *lanes; /* by start */
    size_t lane_count;
};

struct report_run {
    const char *trace; /* path */
    uint32_t number;
    const char *command;
    const char *folder;
    const char *libc; /* "glibc 2.36" */
};

/* What makes a report fail, fewest first. */
enum fail_on {
    FAIL_ON_FAILING = -1,
    FAIL_ON_RACE,
    FAIL_ON_SUSPECT
};

struct report {
    VEC(struct finding) findings; /* those that fail a test first */
    VEC(struct finding) suspects;
    VEC(struct finding) guarded;        /* findings and suspects that reruns cleared */
    VEC(struct finding) accepted;       /* set aside by a baseline or a suppression */
    VEC(struct variable_use) variables; /* by name; only if asked for */
    VEC(struct report_run) runs;
    VEC(const char *) blind_spots; /* each names its cause and cure */
    VEC(const char *) warnings;    /* about symbols */
    VEC(const char *) notes;       /* fixed baseline entries, unused suppressions, advice */
    bool complete;
    enum fail_on fail_on;
    bool unfinished; /* reruns left open something that fail_on would count */
    size_t guarded_variables;
    size_t tests;
    size_t threads;
    size_t processes;
    uint64_t lost_events;
    uint64_t cycled_events; /* repeated reads and build tools' events that gave way */
    size_t reruns;
    struct arena arena;
};

#endif
