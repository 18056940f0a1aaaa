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
                                                      [WAIT_POLL] = "an async lock"};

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
static const char *lock_held_at(struct access *point)
{
    const struct lockset *set = lockset_of(point);
    for (size_t i = set->count; i-- > 0;) {
        const struct lock *lock = set->holds[i].lock;
        if (lock->name && lock->doubt == DOUBT_NONE)
            return lock->name;
    }
    return NULL;
}

/* "a lock on the heap, released in f (src/lib.rs:9)" */
static const char *placed(struct image *image, const struct record_scheduler *wake,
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

struct outcome guards_describe(struct image *image, const struct record_scheduler *wake,
                               struct access *point)
{
    struct outcome outcome = {.kind = OUTCOME_GUARDED};
    unsigned traits =
        traits_of_stack(image, scheduler_frames(wake), wake->frame_count, wake->head.seq);
    bool is_anonymous = wake->detail == WAIT_FUTEX || wake->detail == WAIT_POLL;
    const char *name = static_waited_on(image, wake);
    outcome.is_one_way = traits & (TRAIT_ONCE | TRAIT_SCOPE) || wake->detail == WAIT_ONCE ||
                         wake->detail == WAIT_JOIN;
    if (name)
        outcome.guard = names_lock(image, name);
    else if (traits & TRAIT_ONCE)
        outcome.guard = placed(image, wake, "a Once", "run");
    else if (traits & TRAIT_CHANNEL)
        outcome.guard = placed(image, wake, "a channel", "used");
    else if (traits & TRAIT_SCOPE)
        outcome.guard = "the end of a thread::scope";
    else if (is_anonymous && (name = lock_held_at(point)))
        outcome.guard = names_lock(image, name);
    else if (is_anonymous && lockset_has_serial_lock(point))
        outcome.guard = "#[serial]";
    else if (wake->detail == WAIT_FUTEX)
        outcome.guard = placed(image, wake, "a lock on the heap", "released");
    else
        outcome.guard = placed(image, wake,
                               wait_names[wake->detail % WAIT_KIND_END]
                                   ? wait_names[wake->detail % WAIT_KIND_END]
                                   : "a wait",
                               "used");
    return outcome;
}
