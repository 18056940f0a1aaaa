/* In a long run: which accesses stay for ever, and renewing what the others depend on. */
#ifndef ENVRACE_RUNTIME_RECORD_EXAMPLES_H
#define ENVRACE_RUNTIME_RECORD_EXAMPLES_H

#include "runtime/record/thread.h"

/* The class of the record of an access that SELF is about to make with STACK. Each SORT of access
 * from there has its own examples, one for each of its first VARIANTs. */
enum ring_class examples_place(struct thread *self, const struct cached_stack *stack, unsigned sort,
                               uint64_t variant);

#endif
