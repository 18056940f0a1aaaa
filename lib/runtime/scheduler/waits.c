/* What the scheduler does around a call that may block, or that may wake another thread. */
#include <time.h>

#include "runtime/hosts/python.h"
#include "runtime/hosts/rust_env_lock.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/hosts/rust_mutexes.h"
#include "runtime/scheduler/controls.h"
#include "runtime/scheduler/pause.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/watch.h"

enum {
    MOST_RENEWALS = 4,
    MOST_SHORT_WAITS = 4,     /* of one thread, that are waited out */
    SHORT_WAIT_NS = 250000000 /* a busy machine may well hold a thread up for so long */
};

static struct thread *enter_actor(void)
{
    struct thread *self = thread_enter();
    if (self && self->actor)
        return self;
    thread_leave(self);
    return NULL;
}

/* When LIMIT runs out, if that is soon; else 0. */
static uint64_t short_wait_end(const struct timespec *limit)
{
    struct timespec copy;
    if (!limit || limit == SOME_LIMIT || !platform_peek(&copy, (uintptr_t)limit, sizeof copy))
        return 0;
    uint64_t time = (uint64_t)copy.tv_sec * 1000000000 + (uint64_t)copy.tv_nsec;
    uint64_t now = platform_now(), origins[] = {0, now, platform_wall_clock()};
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        if (time - origins[i] <= SHORT_WAIT_NS)
            return now + time - origins[i];
    }
    return 0;
}

/* One that has run out and begins again is a retry, which shows that the lock holds. */
static void begin_short_wait(struct actor *actor, const struct timespec *limit)
{
    bool is_new =
        PEEK(actor->object) != actor->outwaited && actor->times_outwaited < MOST_SHORT_WAITS;
    POKE(actor->gives_up_at, is_new ? short_wait_end(limit) : 0);
}

static void end_short_wait(struct actor *actor)
{
    if (!PEEK(actor->gives_up_at) || platform_now() < PEEK(actor->gives_up_at))
        return;
    actor->outwaited = PEEK(actor->object);
    actor->times_outwaited++;
    if (PEEK(actor->group) == scheduler_turn())
        atomic_store(&scheduler.deadline, 0);
}

static void begin_wait(uintptr_t word, uintptr_t object, enum wait_kind kind,
                       const struct timespec *limit)
{
    struct thread *self = python_owns(object) ? NULL : enter_actor();
    if (!self)
        return;
    struct actor *actor = self->actor;
    if (actor->point_is_due)
        pause_here(self, HOLD_AT_POINT, true);
    POKE(actor->word, word);
    POKE(actor->object, object);
    POKE(actor->wait_kind, (int)kind);
    POKE(actor->timed, limit != NULL);
    begin_short_wait(actor, limit);
    POKE(actor->wake_noted, false);
    POKE(actor->block_noted, false);
    atomic_store(&actor->state, ACTOR_WAITING);
    thread_leave(self);
}

void scheduler_wait_begins(uintptr_t object, enum wait_kind kind, const struct timespec *limit)
{
    begin_wait(object, object, kind, limit);
}

void scheduler_park_begins(uintptr_t word, uintptr_t lock, const struct timespec *limit)
{
    begin_wait(word, lock, WAIT_PARKED, limit);
}

void scheduler_wait_ends(void)
{
    struct thread *self = enter_actor();
    struct actor *actor = self ? self->actor : NULL;
    if (actor && actor_is_waiting(actor)) {
        if (!actor_must_yield(actor))
            atomic_fetch_add(&scheduler.progress, 1);
        end_short_wait(actor);
        atomic_store(&actor->state, ACTOR_RUNNING);
        pause_for_waker(actor);
        if (pause_is_gate(PEEK(actor->object)))
            scheduler_note(self, (struct note){SCHEDULER_RESUMED, (unsigned)PEEK(actor->wait_kind),
                                               .object = PEEK(actor->object)});
        pause_here(self, HOLD_ELSEWHERE, false);
        /* Its waker may not have paused yet, and a walk or a child takes the array unhooked. */
        if (PEEK(actor->group) == scheduler_turn())
            controls_switch(scheduler_turn());
    }
    thread_leave(self);
}

static void note_wake(struct thread *self, struct actor *sleeper, const struct caller *caller)
{
    bool yields = actor_must_yield(self->actor);
    if (atomic_exchange(&sleeper->wake_noted, true) ||
        (PEEK(sleeper->group) == NO_GROUP && PEEK(self->actor->group) == NO_GROUP &&
         !PEEK(sleeper->block_noted)))
        return;
    if (PEEK(sleeper->group) != PEEK(self->actor->group))
        watch_mutex_of(sleeper);
    scheduler_note(self,
                   (struct note){SCHEDULER_WOKE, (unsigned)PEEK(sleeper->wait_kind), 0,
                                 sleeper->thread, PEEK(sleeper->object), yields ? caller : NULL});
    if (yields && !actor_must_yield(sleeper) &&
        atomic_fetch_add(&scheduler.renewals, 1) < MOST_RENEWALS)
        atomic_store(&scheduler.deadline, 0);
}

/*
 * On macOS every Mutex inside std and its crates is hooked, and a pause at each would hold threads
 * up for nothing. There parking_lot also signals under a mutex that the sleeper needs to go on.
 */
static bool is_silent(struct actor *waker, enum wait_kind kind, bool concerns_others)
{
    bool owed = waker->owes_pause;
    waker->owes_pause = kind == WAIT_PARKED;
    return kind == WAIT_PARKED || (kind == WAIT_MUTEX && !concerns_others && !owed);
}

void scheduler_wake_begins(const struct caller *caller, uintptr_t word, enum wait_kind kind)
{
    struct thread *self = enter_actor();
    if (!self)
        return;
    struct actor *waker = self->actor;
    if (python_owns(word)) {
        waker->wake = WAKE_INTERPRETER;
        thread_leave(self);
        return;
    }
    bool is_std_lock = lock_words_is_std_lock(word), woke = false;
    uintptr_t object = word;
    waker->wake = WAKE_OTHER;
    EACH_ACTOR (actor) {
        if (!actor_is_waiting(actor) || PEEK(actor->word) != word)
            continue;
        woke = true;
        object = PEEK(actor->object);
        kind = object != word ? WAIT_PARKED : kind;
        if (!is_std_lock)
            note_wake(self, actor, caller);
        /* serial_test wakes before it unlocks, and a waiter that is too quick sleeps a second. */
        if (object != word && PEEK(actor->timed) && pause_is_gate(object)) {
            atomic_store(&actor->early_waker, waker);
            waker->wake = WAKE_EARLY;
        }
    }
    if (woke)
        atomic_fetch_add(&scheduler.progress, 1);
    if (rust_mutexes_are_hooked() && waker->wake == WAKE_OTHER &&
        is_silent(waker, kind, woke || pause_is_gate(object)))
        waker->wake = WAKE_SILENT;
    pause_miss_in_python(self);
    /* Python's locks and events are semaphores, or end in one. */
    if (kind == WAIT_SEMAPHORE)
        pause_for_python(self);
    if (is_std_lock)
        waker->wake = woke ? WAKE_STD_WAITER : WAKE_STD_NOBODY;
    else if (pause_is_gate(object))
        scheduler_note(self, (struct note){SCHEDULER_RELEASED, kind, .object = object,
                                           .caller = actor_must_yield(waker) ? caller : NULL});
    if (waker->wake == WAKE_STD_WAITER && waker->handing_over)
        scheduler_note(self, (struct note){SCHEDULER_HOLD, .detail = HOLD_HANDED_OVER});
    thread_leave(self);
}

void scheduler_wake_ends(void)
{
    struct thread *self = enter_actor();
    if (!self)
        return;
    struct actor *actor = self->actor;
    enum wake wake = actor->wake;
    actor->wake = WAKE_OTHER;
    /* If std finds no writer to wake, it has still to wake the readers. */
    bool is_last_wake =
        wake == WAKE_STD_WAITER ||
        (wake == WAKE_STD_NOBODY && actor->point_is_due && !rust_env_lock_owes_wake());
    if (wake == WAKE_OTHER || is_last_wake)
        pause_here(self, is_last_wake && actor->handing_over ? HOLD_HANDED_OVER : HOLD_ELSEWHERE,
                   false);
    thread_leave(self);
}
