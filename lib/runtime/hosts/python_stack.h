/* A Python thread's stack as its author knows it: lines of .py files. */
#ifndef ENVRACE_RUNTIME_HOSTS_PYTHON_STACK_H
#define ENVRACE_RUNTIME_HOSTS_PYTHON_STACK_H

#include "runtime/record/thread.h"

/*
 * NATIVE, the calling thread's stack, with the script's lines in place of the interpreter's frames;
 * or NATIVE itself if there are none. Valid until the thread's next call.
 */
struct cached_stack *python_stack(struct thread *self, struct cached_stack *native);

#endif
