/*
 * Rust's RwLock on macOS. Its waiters park on semaphores of their own, so the address that a hook
 * sees does not tell which lock they want. But the lock's word points to a queue whose nodes lie on
 * the waiters' stacks.
 */
#ifndef ENVRACE_RUNTIME_PLATFORM_QUEUE_LOCK_H
#define ENVRACE_RUNTIME_PLATFORM_QUEUE_LOCK_H

#include "runtime/platform/platform.h"

/* Whether the thread whose live frames lie within STACK has queued on the lock at LOCK. */
bool queue_lock_has_waiter(uintptr_t lock, struct stack_bounds stack);

#endif
