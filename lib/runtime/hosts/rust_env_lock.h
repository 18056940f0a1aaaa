/*
 * A hook runs inside Rust's own environment lock, where a pause would stop every other thread too.
 * Marking that lock as waited for makes std call futex as it lets go, and the pause can come there.
 */
#ifndef ENVRACE_RUNTIME_HOSTS_RUST_ENV_LOCK_H
#define ENVRACE_RUNTIME_HOSTS_RUST_ENV_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* False unless the lock is a futex with one holder. A waiter that is not there is harmless. */
bool rust_env_lock_ask_for_wake(void);

/* Whether std, having just made one futex call on it, has still to wake its readers. */
bool rust_env_lock_owes_wake(void);

/*
 * Give up the caller's hold before it has used it, as if it had yet to take it. Returns that hold,
 * or 0 unless the caller is the only holder and nobody waits.
 */
uint32_t rust_env_lock_step_out(void);
void rust_env_lock_step_in(uint32_t hold);

#endif
