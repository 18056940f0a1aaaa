#include "rerun/guard_name.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/names.h"

static const char *const wait_names[WAIT_KIND_END] = {[WAIT_FUTEX] = "a lock",
                                                      [WAIT_MUTEX] = "a mutex",
                                                      [WAIT_RWLOCK] = "a read-write lock",
                                                      [WAIT_CONDITION] = "a condition variable",
                                                      [WAIT_SEMAPHORE] = "a semaphore",
                                                      [WAIT_BARRIER] = "a barrier",
                                                      [WAIT_ONCE] = "pthread_once",
                                                      [WAIT_JOIN] = "a join",
                                                      [WAIT_FILE_LOCK] = "a file lock",
                                                      [WAIT_POLL] = "an async lock",
                                                      [WAIT_RUST_MUTEX] = "a lock",
                                                      [WAIT_PARKED] = "a lock"};

/* The static that was waited on, or that points to what was. */
static const char *static_waited_on(const struct image *image, const struct record_scheduler *wake)
{
    for (size_t i = 0; wake->lock_word && i < image->record_count; i++) {
        const struct record_sampled *sampled = (const void *)image->records[i];
        if (sampled->head.type == RECORD_SAMPLED &&
            sampled->index == (wake->lock_word - 1) / SAMPLED_MAX_WORDS && *sampled_name(sampled))
            return statics_name(image, sampled, 0);
    }
    const struct module *module = image_module(image, wake->object, wake->head.seq);
    const struct data_symbol *symbol =
        module ? symbols_data(module->file, wake->object - module->record->bias) : NULL;
    return symbol ? symbol->name : NULL;
}

/* parking_lot and tokio park each thread on a word of its own, which names no lock. */
static const char *lock_held_at(const struct lockset *set)
{
    for (size_t i = set->count; i-- > 0;) {
        const struct lock *lock = set->holds[i].lock;
        if (lock->name && lock->doubt == DOUBT_NONE)
            return lock->name;
    }
    return NULL;
}

/* Closing a file drops its lock with no wake, so only the waiter shows which lock it was. */
static const char *file_lock_waited_on(const struct image *image, const struct lockset *set)
{
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        const struct held_lock *held = hold->lock->hooked;
        for (size_t i = 0; held && held->kind == LOCK_FILE && i < image->record_count; i++) {
            const struct record_scheduler *note = (const void *)image->records[i];
            if (note->head.type == RECORD_SCHEDULER && note->event == SCHEDULER_BLOCKED &&
                note->object == held->address)
                return hold->lock->name;
        }
    }
    return NULL;
}

/* "a lock on the heap, released in f (src/lib.rs:9)" */
static const char *placed(const struct image *image, const struct record_scheduler *wake,
                          const char *what, const char *verb)
{
    size_t depth;
    const struct frame *stack =
        names_stack(image, scheduler_frames(wake), wake->frame_count, wake->head.seq, &depth);
    for (const struct frame *frame = stack; frame < stack + depth; frame++) {
        if (frame->is_user && frame->file)
            return arena_format(&image->model->arena, "%s, %s at %s:%u", what, verb,
                                path_base(frame->file), frame->line);
        if (frame->is_user && frame->function)
            return arena_format(&image->model->arena, "%s, %s in %s", what, verb, frame->function);
    }
    return what;
}

static unsigned traits_of_wake(const struct rerun *rerun, const struct record_scheduler *wake)
{
    return traits_of_stack(locksets_traits(rerun->locksets), scheduler_frames(wake),
                           wake->frame_count, wake->head.seq);
}

bool guard_is_one_way(const struct rerun *rerun, const struct waking *waking)
{
    const struct record_scheduler *wake = waking->wake;
    return waking->is_direct && (traits_of_wake(rerun, wake) & (TRAIT_ONCE | TRAIT_SCOPE) ||
                                 wake->detail == WAIT_ONCE || wake->detail == WAIT_JOIN);
}

const char *guard_name(const struct rerun *rerun, const struct record_scheduler *wake,
                       const struct access *point)
{
    const struct image *image = rerun->image;
    const struct lockset *held = lockset_of(rerun->locksets, point);
    unsigned traits = traits_of_wake(rerun, wake), kind = wake->detail % WAIT_KIND_END;
    bool is_futex = kind == WAIT_FUTEX || kind == WAIT_RUST_MUTEX || kind == WAIT_PARKED;
    bool is_anonymous = kind == WAIT_POLL || (is_futex && kind != WAIT_RUST_MUTEX);
    const char *name = static_waited_on(image, wake);
    if (name)
        return names_lock(image, name);
    if ((name = file_lock_waited_on(image, held)))
        return name;
    if (traits & TRAIT_ONCE)
        return placed(image, wake, "a Once", "run");
    if (traits & TRAIT_CHANNEL)
        return placed(image, wake, "a channel", "used");
    if (traits & TRAIT_SCOPE)
        return "the end of a thread::scope";
    if (is_anonymous && (name = lock_held_at(held)))
        return names_lock(image, name);
    if (is_anonymous && lockset_serial_hold(held))
        return "#[serial]";
    if (image->host & HOST_PYTHON && kind == WAIT_SEMAPHORE)
        return "a lock, an event or a queue of Python's";
    if (is_futex && image->host & HOST_FUTEXES)
        return placed(image, wake, "a promise, a latch or the like", "used");
    if (is_futex)
        return placed(image, wake, "a lock on the heap", "released");
    return placed(image, wake, wait_names[kind] ? wait_names[kind] : "a wait", "used");
}
