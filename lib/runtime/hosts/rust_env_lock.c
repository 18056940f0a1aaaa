#include "runtime/hosts/rust_env_lock.h"

#include "runtime/hosts/rust_lock_words.h"
#include "trace/lock_words.h"

#define READERS_WAITING (UINT32_C(1) << 30)
#define WRITERS_WAITING (UINT32_C(1) << 31)

static _Atomic uint32_t *lock_state(void)
{
    return runtime.description.libc == LIBC_APPLE ? NULL : (void *)lock_words_std_lock();
}

bool rust_env_lock_ask_for_wake(void)
{
    _Atomic uint32_t *state = lock_state();
    uint32_t seen = state ? atomic_load(state) : 0, count = seen & LOCK_WORD_COUNT_MASK;
    if (count != 1 && count != LOCK_WORD_WRITE_LOCKED)
        return false;
    return atomic_compare_exchange_strong(state, &seen,
                                          seen | (count == 1 ? WRITERS_WAITING : READERS_WAITING));
}

bool rust_env_lock_owes_wake(void)
{
    _Atomic uint32_t *state = lock_state();
    return state && atomic_load(state) == READERS_WAITING;
}

bool rust_env_lock_step_out(void)
{
    _Atomic uint32_t *state = lock_state();
    return state && atomic_compare_exchange_strong(state, &(uint32_t){1}, 0);
}

void rust_env_lock_step_in(void)
{
    enum {
        POLL_NS = 100000
    };
    _Atomic uint32_t *state = lock_state(), never = 0;
    for (;;) {
        uint32_t seen = atomic_load(state);
        if (seen + 1 < LOCK_WORD_WRITE_LOCKED &&
            atomic_compare_exchange_strong(state, &seen, seen + 1))
            return;
        /* Not on the lock itself, where it could use up a wake that is meant for another. */
        platform_wait(&never, 0, POLL_NS);
    }
}
