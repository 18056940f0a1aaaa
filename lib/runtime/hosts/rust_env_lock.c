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

uint32_t rust_env_lock_step_out(void)
{
    _Atomic uint32_t *state = lock_state();
    uint32_t hold = state ? atomic_load(state) : 0;
    bool is_only_holder = hold == 1 || hold == LOCK_WORD_WRITE_LOCKED;
    return is_only_holder && atomic_compare_exchange_strong(state, &hold, 0) ? hold : 0;
}

void rust_env_lock_step_in(uint32_t hold)
{
    enum {
        POLL_NS = 100000
    };
    _Atomic uint32_t *state = lock_state(), never = 0;
    for (;;) {
        uint32_t seen = atomic_load(state);
        bool is_free =
            hold == 1 ? seen + 1 < LOCK_WORD_WRITE_LOCKED : !(seen & LOCK_WORD_COUNT_MASK);
        if (is_free && atomic_compare_exchange_strong(state, &seen, seen + hold))
            return;
        /* Not on the lock itself, where it could use up a wake that is meant for another. */
        platform_wait(&never, 0, POLL_NS);
    }
}
