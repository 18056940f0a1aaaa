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

bool queue_lock_has_queue(uintptr_t lock);

/* The lock that has such a waiter, among those that STACK's innermost words point to; or 0. */
uintptr_t queue_lock_find_awaited(struct stack_bounds stack);

#endif
