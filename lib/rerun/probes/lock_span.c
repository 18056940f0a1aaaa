#include "rerun/probes/lock_span.h"

#include "rerun/guard_name.h"
#include "rerun/search/ledger.h"

/* One hold of the lock in hand. */
struct span {
    const struct thread *thread;
    uint32_t from;
    uint32_t until;   /* 0 if its release was not seen */
    bool is_doubtful; /* the mutex was held, but perhaps by another thread */
};

struct lesson {
    struct scripts *scripts;
    const struct rerun *rerun;
    const struct trails *trails;
    const struct waking *waking;
    struct call_lock lock;
};

static struct trail *trail_of(const struct lesson *lesson, const struct party *test)
{
    return trails_of(lesson->trails, scripts_of(lesson->scripts, test));
}

/* The first of TRAIL's moves from SEQ on. */
static size_t move_from(const struct trail *trail, uint32_t seq)
{
    size_t low = 0, high = trail->footprints.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (trail->footprints.items[middle].access->seq < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Then it may have taken a lock only because of what it found, and on no other branch. */
static bool has_met_by(const struct trail *trail, uint32_t seq)
{
    VEC_EACH (sighted, trail->meetings) {
        if (!sighted->meeting.call->writes)
            return sighted->touch->access->seq < seq;
    }
    return false;
}

/* A shared thread's read for SLEEPER may be taken for another test's, and so not be in its trail.
 */
static struct call *call_after_wait(const struct trail *sleeper, uint32_t woken)
{
    size_t made = move_from(sleeper, woken);
    const struct path *usual = sleeper->script->usual;
    return made < sleeper->moves.count ? sleeper->moves.items[made].call
           : made < usual->count       ? usual->moves[made].call
                                       : NULL;
}

static void note_wait(const struct lesson *lesson, struct trail *sleeper, const struct trail *waker)
{
    uint32_t woken = lesson->waking->wake->head.seq;
    size_t end = move_from(waker, woken);
    struct call *call = call_after_wait(sleeper, woken);
    uint64_t branch =
        has_met_by(sleeper, woken) ? sleeper->branches.items[move_from(sleeper, woken) - 1] : 0;
    const struct move *moves = waker->moves.items;
    for (size_t i = move_from(waker, lesson->waking->paused_at->seq); call && i < end; i++) {
        for (size_t next = i; next <= i + 1 && next < end; next++) {
            struct known_wait wait = {call, moves[i].call, next > i ? moves[next].call : NULL,
                                      branch};
            void **name = map_place(&lesson->scripts->waits, &wait, sizeof wait);
            sleeper->has_new_wait |= !*name;
            *name = (void *)(uintptr_t)lesson->lock.name;
            call->has_waited = true;
        }
        moves[i].call->ends_wait |= i + 1 == end;
    }
}

static void add_lock(struct call *call, struct call_lock lock)
{
    VEC_EACH (known, call->locks) {
        if (known->key == lock.key && known->is_sure &&
            (!lock.kept_to || known->kept_to == lock.kept_to))
            return;
    }
    VEC_PUSH(call->locks, lock);
}

/* The lock that the recording has at CALL by that NAME, or NULL. */
static const struct call_lock *recorded_lock(const struct call *call, const char *name)
{
    VEC_EACH (lock, call->locks) {
        if (lock->is_recorded && lock->name && strcmp(lock->name, name) == 0)
            return lock;
    }
    return NULL;
}

/* parking_lot's waits look alike for a mutex, a reader and a condition, so the hold must show. The
 * last of its queue wakes no one, but #[serial] shows on the stack. */
static bool shows_exclusive_hold(const struct rerun *rerun, const struct access *access,
                                 bool must_be_serial)
{
    const struct lockset *set = lockset_of(rerun->locksets, access);
    const struct hold *serial = lockset_serial_hold(set);
    if (serial || must_be_serial)
        return serial && serial->certain && serial->mode == HOLD_EXCLUSIVE;
    for (size_t i = 0; i < set->count; i++) {
        if (set->holds[i].lock->sampled && set->holds[i].mode == HOLD_EXCLUSIVE)
            return true;
    }
    return false;
}

static bool is_within(const struct lesson *lesson, struct span span, const struct access *access)
{
    const struct thread *thread = access->thread;
    bool is_joined_helper =
        thread->is_joined && thread->joined_at < span.until && thread->test == span.thread->test;
    if (thread != span.thread && !is_joined_helper)
        return false;
    if (lesson->waking->wake->detail == WAIT_PARKED)
        return shows_exclusive_hold(lesson->rerun, access, !span.until);
    return span.until;
}

/* Of any other lock, it is only learnt that the holds which the recording shows are one. */
static void note_span(const struct lesson *lesson, struct span span)
{
    const struct trail *trail = trail_of(lesson, span.thread->test);
    if (!trail)
        return;
    size_t first = move_from(trail, span.from);
    const struct call *next = NULL;
    for (size_t i = span.until ? move_from(trail, span.until) : trail->moves.count; i-- > first;) {
        struct call *call = trail->moves.items[i].call;
        const struct access *access = trail->footprints.items[i].access;
        const struct call_lock *recorded = recorded_lock(call, lesson->lock.name);
        struct call_lock lock = recorded && recorded->is_sure ? *recorded : lesson->lock;
        bool is_held = recorded && recorded->is_sure
                           ? span.until != 0
                           : lock_span_is_mutex(lesson->waking) && !has_met_by(trail, span.from) &&
                                 is_within(lesson, span, access);
        lock.kept_to = next;
        if (is_held)
            add_lock(call, lock);
        next = call;
    }
}

/* Whoever is woken on the mutex holds it, and so does whoever is next to release it. */
static void follow_mutex(const struct lesson *lesson)
{
    const struct image *image = lesson->rerun->image;
    const struct record_scheduler *wake = lesson->waking->wake;
    VEC(struct span) open = {0};
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_scheduler *note = (const void *)image->records[i];
        if (note->head.type != RECORD_SCHEDULER || note->object != wake->object ||
            note->head.seq <= wake->head.seq)
            continue;
        const struct thread *thread = image_thread_at(image, note->head.thread, note->head.seq);
        bool is_woken = note->event == SCHEDULER_RESUMED && wake->detail == WAIT_PARKED;
        if (!thread ||
            (note->event != SCHEDULER_RELEASED && note->event != SCHEDULER_LOCKED && !is_woken))
            continue;
        size_t kept = 0;
        bool is_open = false;
        VEC_EACH (span, open) {
            bool is_own = span->thread->test == thread->test;
            if (note->event == SCHEDULER_RELEASED && is_own)
                note_span(lesson, (struct span){thread, span->from, note->head.seq, false});
            else if (note->event == SCHEDULER_RELEASED ? !span->is_doubtful : !(is_own && is_woken))
                open.items[kept++] = *span;
            is_open |= is_own && !is_woken;
        }
        open.count = kept;
        if (note->event != SCHEDULER_RELEASED && !is_open)
            VEC_PUSH(open, (struct span){thread, note->head.seq, 0, !is_woken});
    }
    VEC_EACH (span, open)
        note_span(lesson, *span);
    VEC_FREE(open);
}

bool lock_span_is_mutex(const struct waking *waking)
{
    unsigned kind = waking->wake->detail;
    return kind == WAIT_MUTEX || kind == WAIT_RUST_MUTEX || kind == WAIT_PARKED;
}

/* A lock on the heap is known only within its rerun. */
static struct call_lock lock_of(const struct lesson *lesson, const struct trail *waker)
{
    const struct waking *waking = lesson->waking;
    const char *name = guard_name(lesson->rerun, waking->wake, waking->paused_at);
    size_t at = move_from(waker, waking->paused_at->seq);
    const struct call_lock *recorded =
        at < waker->moves.count ? recorded_lock(waker->moves.items[at].call, name) : NULL;
    return (struct call_lock){
        .key = recorded ? recorded->key : hash_pair(lesson->rerun->number, waking->wake->object),
        .name = arena_text(&lesson->scripts->arena, name),
        .is_sure = true};
}

/* Whether ACCESS, in a run with LOCKSETS, is made while the static LOCK is held by anyone. */
static bool is_under(struct locksets *locksets, const struct access *access,
                     const struct lock *lock)
{
    const struct lockset *set = lockset_of(locksets, access);
    for (size_t i = 0; i < set->count; i++) {
        if (set->holds[i].lock->sampled && set->holds[i].lock->key == lock->key)
            return true;
    }
    return false;
}

/* A lock that the recording shows to be free at a call does not guard it, whatever a rerun shows.
 * A test that is left out may make the difference, as by poisoning it. */
static void doubt_if_once_free(const struct lesson *lesson, const struct trail *sleeper,
                               const struct trail *waker)
{
    struct settler *settler = lesson->scripts->settler;
    uint32_t woken = lesson->waking->wake->head.seq;
    size_t made = move_from(sleeper, woken), at = move_from(waker, lesson->waking->paused_at->seq);
    if (made == sleeper->moves.count || at == waker->moves.count || has_met_by(sleeper, woken))
        return;
    struct call *write = waker->moves.items[at].call;
    struct meeting meeting = {
        .resource = write->resource, .call = sleeper->moves.items[made].call, .write = write};
    const struct touch *other = write->writes ? call_touch(meeting.call, write->resource) : NULL;
    if (!other || other->doubt || !access_is_recorded(other->access))
        return;
    const struct lockset *set = lockset_of(settler->races->locksets, write->touches[0]->access);
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        const struct lock *lock = hold->lock;
        if (lock->sampled && (uintptr_t)lock == lesson->lock.key &&
            !is_under(settler->races->locksets, other->access, lock) &&
            is_under(lesson->rerun->locksets, sleeper->footprints.items[made].access, lock))
            verdict_leave_open(meeting_verdict(lesson->scripts, &meeting, meeting_kind(&meeting)),
                               meeting_witness(&meeting), DOUBT_NONE,
                               arena_format(&settler->arena,
                                            "%s held %s in a rerun, but not in the recording",
                                            sleeper->test->name, lesson->lock.name));
    }
}

static size_t group_size(const struct rerun *rerun, uint32_t group)
{
    size_t size = 0;
    VEC_EACH (party, rerun->schedule->parties)
        size += party->group == group;
    return size;
}

void lock_span_learn(struct scripts *scripts, const struct rerun *rerun,
                     const struct trails *trails)
{
    struct map by_wake = {0}, by_object = {0};
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        const struct outcome *outcome = &rerun->outcomes[i];
        const struct waking *waking = &outcome->waking;
        struct lesson lesson = {scripts, rerun, trails, waking, {0}};
        struct trail *sleeper = trail_of(&lesson, outcome_test(outcome));
        const struct trail *waker =
            waking->waker ? trail_of(&lesson, outcome_test(waking->waker)) : NULL;
        /* Among several, it may have waited only for another of them. */
        if (!sleeper || !waker ||
            (!waking->is_same_lock && group_size(rerun, outcome->scheduled->group) > 1))
            continue;
        const struct record_scheduler *wake = waking->wake;
        void **first = map_place(&by_object, &wake->object, sizeof wake->object);
        struct call_lock lock = *first ? *(struct call_lock *)*first : lock_of(&lesson, waker);
        lesson.lock = lock;
        doubt_if_once_free(&lesson, sleeper, waker);
        note_wait(&lesson, sleeper, waker);
        if (set_add(&by_wake, wake))
            note_span(&lesson, (struct span){waking->paused_at->thread, waking->paused_at->seq,
                                             wake->head.seq, false});
        if (!*first && lock_span_is_mutex(waking))
            follow_mutex(&lesson);
        *first = *first ? *first : arena_copy(&by_object.entries, &lock, 1, sizeof lock);
    }
    map_free(&by_wake);
    map_free(&by_object);
}
