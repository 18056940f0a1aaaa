/* Recording forks, spawns and execs. Every function preserves errno. */
#ifndef ENVRACE_RUNTIME_EVENTS_CHILDREN_H
#define ENVRACE_RUNTIME_EVENTS_CHILDREN_H

#include "runtime/record/thread.h"

struct child_start {
    const char *program;
    char *const *environment; /* replaced by the one to pass on */
    unsigned flags;           /* enum access_flag */
    bool replaces_image;
    bool is_directed;
    bool is_swapped; /* see swaps.h */
    struct caller caller;
    uint32_t seq;
    char **scratch; /* holds a replaced environment */
    size_t scratch_count;
};

enum {
    CHILD_SCRATCH_MOST = 1024
};

/* The pointers of scratch space that START needs; at least 1. */
size_t children_scratch_count(char *const *environment);

/* Before the call. Leaves the thread as it found it, since after vfork there may be no return. */
void children_starting(struct child_start *start, const struct caller *caller);

/* After a spawn, or an exec that failed. PID is 0 if no child was started. */
void children_started(const struct child_start *start, uint32_t pid);

/* Around fork itself, since a pause inside the handlers below would hold other libraries' locks.
 * The second is for the parent, if the first returned true. */
bool children_forking(void);
void children_forked(void);

void children_before_fork(void);
void children_after_fork_in_parent(void);
void children_after_fork_in_child(void);

/* A forked child is about to sleep on Rust's environment lock, which comes before any other hook.
 * If it has no other thread, nobody will wake it. */
void children_wait_for_std(const struct caller *caller, bool to_write);

#endif
