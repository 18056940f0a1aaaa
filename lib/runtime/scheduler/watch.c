#include "runtime/scheduler/watch.h"

enum {
    /* Beyond this a thread's like reads share a record again, lest a busy loop fill the trace. */
    MOST_WATCHED_ACCESSES = 4096,

    RUST_MUTEX_LOCKED = 1,
    RUST_MUTEX_CONTENDED = 2
};

void watch_mutex_of(const struct actor *sleeper)
{
    int kind = PEEK(sleeper->wait_kind);
    uintptr_t mutex = PEEK(sleeper->object);
    if ((kind != WAIT_MUTEX && kind != WAIT_RUST_MUTEX) || !PEEK(sleeper->block_noted))
        return;
    latch_take(&scheduler.latch);
    uint32_t count = PEEK(scheduler.mutex_count), index = 0;
    while (index < count && PEEK(scheduler.mutexes[index]) != mutex)
        index++;
    if (index == count && count < MOST_MUTEXES) {
        POKE(scheduler.mutexes[index], mutex);
        POKE(scheduler.is_rusts[index], kind == WAIT_RUST_MUTEX);
        atomic_store(&scheduler.mutex_count, count + 1);
    }
    latch_drop(&scheduler.latch);
}

/* Rust unlocks with no call unless it believes that someone waits. Its caller then shows who held
 * the mutex, and until when. */
static bool rust_mutex_is_locked(uintptr_t mutex)
{
    uint32_t state;
    if (!platform_peek(&state, mutex, sizeof state))
        return false;
    return state == RUST_MUTEX_CONTENDED ||
           (state == RUST_MUTEX_LOCKED &&
            atomic_compare_exchange_strong((_Atomic uint32_t *)mutex, &state,
                                           RUST_MUTEX_CONTENDED));
}

static bool holds(const struct thread *self, uintptr_t mutex)
{
    for (unsigned i = 0; i < self->held_count; i++) {
        if (self->held[i].address == mutex)
            return true;
    }
    return false;
}

static bool is_watched(const char *name, size_t length)
{
    unsigned bit = plan_watch_bit(name, length);
    return !length || scheduler.plan->watched[bit / 64] >> bit % 64 & 1;
}

void watch_access(struct thread *self, const char *name, size_t length)
{
    if (self->actor->watched_accesses == MOST_WATCHED_ACCESSES || !is_watched(name, length))
        return;
    self->actor->watched_accesses++;
    atomic_fetch_add(&scheduler.moment, 1);
    for (uint32_t i = atomic_load(&scheduler.mutex_count); i-- > 0;) {
        uintptr_t mutex = PEEK(scheduler.mutexes[i]);
        if (PEEK(scheduler.is_rusts[i]) ? rust_mutex_is_locked(mutex) : holds(self, mutex))
            scheduler_note(self, (struct note){SCHEDULER_LOCKED, .object = mutex});
    }
}
