/* Recovering a Rust thread's whole name, of which the OS is told only the start. */
#ifndef ENVRACE_RUNTIME_HOSTS_RUST_THREAD_NAME_H
#define ENVRACE_RUNTIME_HOSTS_RUST_THREAD_NAME_H

#include "runtime/record/thread.h"

/* Copy the first words behind CHILD's argument, which the thread frees before it names itself. */
void rust_thread_name_take_hints(struct thread *child);

/* Find the name that starts with START behind those words, and put it in self->name. */
bool rust_thread_name_complete(struct thread *self, const char *start);

#endif
