/* A library made of the platform layer alone, which lets a program call into it. */
#ifndef ENVRACE_TEST_PROBE_H
#define ENVRACE_TEST_PROBE_H

#include "runtime/platform/platform.h"

struct probe_walk {
    struct caller caller;
    struct stack_proof proof;
    unsigned count;
    uint64_t frames[RECORD_MAX_FRAMES];
};

/* Walk the caller's stack once with each of the COUNT back ends in NAMES. */
EXPORT void probe_walk(struct stack_bounds bounds, const char *const *names, unsigned count,
                       struct probe_walk *walks);

/* Whether EARLIER's proof holds for the caller's stack, which is walked into NOW. */
EXPORT bool probe_proof_holds(const struct probe_walk *earlier, struct probe_walk *now);

EXPORT struct stack_bounds probe_main_stack(void);
EXPORT void probe_forget(void);

/* Check the rest of platform.h, and return an exit status. OBJECT is the program's static of
 * PROBE_OBJECT_SIZE bytes named "probe_object"; CONSTANT is one that is read-only once relocated.
 */
EXPORT int probe_contract(char **arguments, const void *object, const void *constant);

enum {
    PROBE_OBJECT_SIZE = 24
};

#endif
