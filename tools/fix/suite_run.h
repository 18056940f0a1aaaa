/* One run of the user's tests: which failed, and whether they came to a halt. */
#ifndef ENVRACE_TOOLS_FIX_SUITE_RUN_H
#define ENVRACE_TOOLS_FIX_SUITE_RUN_H

#include "fix/enclosure.h"

/* By libtest's own count. */
struct test_time {
    double seconds;
    size_t binaries; /* that came to their end */
};

struct suite_run {
    int status;
    bool hung;
    bool at_terminal;
    size_t binaries;            /* how often libtest started; never if the build failed */
    VEC(const char *) failures; /* tests; "" for a failure that names none, such as a crash */
    double seconds;
    double longest_binary; /* seconds */
    struct test_time time;
    struct sandbox_report sandboxes;
    struct arena arena;
};

/* Envrace provokes the failures of later runs, and a test's message may hold a secret. */
enum shown {
    SHOWN_NOTHING,
    SHOWN_OUTLINE, /* build errors, the names of failing tests, and what envrace itself says */
    SHOWN_ALL
};

struct suite_request {
    char *const *arguments;
    bool reverses_terminal; /* it gets one only if the user has none */
    bool through_envrace;   /* then its own statuses are no failures */
    enum shown shown;
    const char *hidden;              /* lines that hold this text are not shown; may be NULL */
    const struct suite_run *earlier; /* tells how long is too long; NULL: no limit */
    struct enclosure *enclosure;     /* NULL: its tests run on the machine itself */
};

/* What is shown goes to stderr. RUN must be freed even after a failure. */
bool suite_run(const struct suite_request *request, struct suite_run *run, struct error *error);

bool suite_run_failed(const struct suite_run *run, const char *test);

/* The first few failing tests, for a message. NULL unless some failed, and nothing else did. */
const char *suite_run_name_failures(const struct suite_run *run, struct arena *arena);

void suite_run_free(struct suite_run *run);

#endif
