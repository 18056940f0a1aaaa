/* Go runs C code on its thread's own stack, where an unwinder finds nothing of the goroutine. */
#ifndef ENVRACE_RUNTIME_HOSTS_GO_STACK_H
#define ENVRACE_RUNTIME_HOSTS_GO_STACK_H

#include "runtime/record/thread.h"

/* NATIVE, the calling thread's stack, followed by the goroutine's frames; or NATIVE itself if they
 * cannot be reached. Valid until the thread's next call. */
struct cached_stack *go_stack(struct thread *self, struct cached_stack *native);

#endif
