#include "report/findings/lock_refs.h"

#include "analysis/model/names.h"
#include "report/advice/fix.h"
#include "report/texts.h"
#include "trace/hash.h"
#include "trace/word_list.h"

/* Whether NAME lies in the program's own crate, or in one that the user's frames belong to. */
static bool is_users_path(const struct access *access, const char *name)
{
    if (names_lock(access->thread->image, name) != name)
        return true;
    const char *function = names_site(access)->is_user ? names_site(access)->function : NULL;
    size_t length = strcspn(name, ":");
    return function && name[length] &&
           strncmp(function + (*function == '<'), name, length + 1) == 0;
}

static void classify_sampled(struct lock_ref *ref, const struct access *access,
                             const struct static_lock *lock)
{
    static const enum lock_style styles[] = {
        [SHAPE_BYTE] = STYLE_MUTEX,          [SHAPE_STD_RWLOCK] = STYLE_RWLOCK,
        [SHAPE_QUEUE_RWLOCK] = STYLE_RWLOCK, [SHAPE_PARKING_RWLOCK] = STYLE_RWLOCK,
        [SHAPE_PERMIT] = STYLE_ASYNC_MUTEX,  [SHAPE_PERMITS] = STYLE_ASYNC_RWLOCK};
    if (!*sampled_name(lock->sampled)) {
        ref->style = STYLE_ANONYMOUS;
    } else if (starts_with(lock->name, "temp_env::")) {
        ref->style = STYLE_TEMP_ENV;
    } else {
        bool read_held = lock->shape == SHAPE_BYTE && lock->byte_mode == HOLD_SHARED;
        ref->style = read_held ? STYLE_RWLOCK : styles[lock->shape];
        ref->is_users = lock->is_likely && is_users_path(access, lock->name);
    }
}

static void classify_rust_mutex(struct lock_ref *ref, const struct access *access,
                                const struct mutex_static *home)
{
    ref->style = home->has_symbol ? STYLE_MUTEX : STYLE_ANONYMOUS;
    ref->is_users = home->has_symbol && is_users_path(access, home->name);
}

static void classify_hooked(struct lock_ref *ref, const struct access *access,
                            const struct held_lock *held)
{
    const struct image *image = access->thread->image;
    ref->style = held->kind == LOCK_FILE     ? STYLE_FILE
                 : held->kind == LOCK_RWLOCK ? STYLE_RWLOCK
                                             : STYLE_MUTEX;
    if (held->kind == LOCK_FILE || held->kind == LOCK_DECLARED) {
        ref->is_users = true;
        return;
    }
    const struct module *module = image_module(image, held->address, access->seq);
    if (!module || !symbols_data(module->file, held->address - module->record->bias)) {
        ref->style = STYLE_ANONYMOUS;
        return;
    }
    ref->instance = hash_mix(held->address - module->record->bias, held->lifetime);
    /* A module is the user's if a frame of the user's lies in it. */
    size_t depth;
    const struct frame *stack = names_access_stack(access, &depth);
    for (size_t i = 0; i < depth; i++)
        ref->is_users |= stack[i].is_user && stack[i].module &&
                         strcmp(stack[i].module, module_path(module->record)) == 0;
}

struct lock_refs describe_locks(struct locksets *locksets, const struct access *access)
{
    const struct lockset *set = lockset_of(locksets, access);
    const struct image *image = access->thread->image;
    struct lock_refs refs = {0};
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        const struct lock *lock = hold->lock;
        if (!lock->name)
            continue;
        if (!refs.items)
            refs.items = arena_allocate(&image->model->arena, set->count, sizeof *refs.items);
        struct lock_ref *ref = &refs.items[refs.count++];
        *ref = (struct lock_ref){.name = names_lock(image, lock->name),
                                 .style = STYLE_SERIAL,
                                 .shared = hold->mode == HOLD_SHARED,
                                 .certain =
                                     hold->certain && (!lock->sampled || lock->sampled->is_likely)};
        if (lock->sampled)
            classify_sampled(ref, access, lock->sampled);
        else if (lock->home)
            classify_rust_mutex(ref, access, lock->home);
        else if (lock->hooked)
            classify_hooked(ref, access, lock->hooked);
    }
    return refs;
}

typedef VEC(struct suite_lock) suite_lock_list;

struct held_by {
    struct lock_ref lock;
    text_list tests;
    bool guards_a_write;
};

typedef VEC(struct held_by) held_by_list;

static void note_holder(held_by_list *all, const struct lock_ref *lock, const struct access *access)
{
    size_t at = 0;
    while (at < all->count && !fix_same_lock(&all->items[at].lock, lock))
        at++;
    if (at == all->count)
        VEC_PUSH(*all, (struct held_by){.lock = *lock});
    VEC_PUSH(all->items[at].tests, access->test->name);
    all->items[at].guards_a_write |= access->kind == ACCESS_KIND_WRITE;
}

/* A test of any kind may open a relative path, or have std read its own settings. */
static bool is_telling(const struct races *races, const struct access *access)
{
    return (resource_is_variable(access->name) && !text_is_one_of(access->name, "RUST_* TMPDIR")) ||
           histories_find(&races->histories, access->name);
}

/* The locks under which some test writes, each with all tests that hold it at any access. */
static void add_image_locks(suite_lock_list *locks, struct report *report,
                            const struct races *races)
{
    held_by_list all = {0};
    struct map seen = {0};
    VEC_EACH (each, races->image->accesses) {
        const struct access *access = *each;
        if (!access->test)
            continue;
        uintptr_t key[] = {(uintptr_t)access->test, (uintptr_t)lockset_of(races->locksets, access),
                           access->kind, is_telling(races, access)};
        void **is_seen = map_place(&seen, key, sizeof key);
        struct lock_refs refs =
            *is_seen ? (struct lock_refs){0} : describe_locks(races->locksets, access);
        *is_seen = &seen;
        for (size_t i = 0; i < refs.count; i++) {
            if (refs.items[i].certain)
                note_holder(&all, &refs.items[i], access);
            if (is_telling(races, access))
                VEC_PUSH(report->lock_uses,
                         (struct lock_use){races->image->executable, refs.items[i].name,
                                           access->test->name});
        }
    }
    VEC_EACH (held, all) {
        struct texts tests = describe_texts(&report->arena, &held->tests);
        if (held->guards_a_write)
            VEC_PUSH(*locks, (struct suite_lock){races->image->executable, held->lock, tests});
    }
    VEC_FREE(all);
    map_free(&seen);
}

void describe_suite_locks(struct report *report, const struct recording *recording)
{
    suite_lock_list locks = {0};
    struct map surveyed = {0};
    for (size_t i = 0; i < report->lock_count; i++)
        VEC_PUSH(locks, report->locks[i]);
    VEC_EACH (race, recording->races) {
        const struct image *image = (*race)->among->image;
        void **place = map_place(&surveyed, &image->id, sizeof image->id);
        if (!*place)
            add_image_locks(&locks, report, recording_races_of(recording, image));
        *place = &surveyed;
    }
    report->locks = arena_copy(&report->arena, locks.items, locks.count, sizeof *locks.items);
    report->lock_count = locks.count;
    map_free(&surveyed);
    VEC_FREE(locks);
}
