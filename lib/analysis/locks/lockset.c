#include "analysis/locks/lockset.h"

#include <inttypes.h>

#include "analysis/locks/owner.h"
#include "analysis/model/names.h"

enum {
    MOST_HOLDS = 48
};

struct locksets {
    const struct image *image;
    struct traits *traits;
    const struct lockset **by_access; /* filled as they are asked for */
    struct map facts;                 /* by seq and key */
    struct statics statics;
    struct owners *owners;
    struct lock *sampled; /* beside statics.locks */
    const struct static_lock *std_lock;
    struct map hooked;         /* by address and lifetime */
    struct map mutex_statics;  /* likewise */
    struct map sets;           /* by their holds */
    struct map unlocked_sites; /* callers that std's lock was seen not to cover */
};

struct gathering {
    size_t count;
    struct hold holds[MOST_HOLDS];
};

static const struct lock rust_lock = {.reach = REACH_MEMORY};
static const struct lock interpreter_lock = {.reach = REACH_MEMORY};
static const struct lock serial_lock = {.name = "#[serial]", .doubt = DOUBT_SERIAL_KEY};

/* The return address into whoever called libc, or 0. */
static uint64_t call_site(const struct access *access, const struct module **module)
{
    for (uint32_t i = 0; i < access->depth; i++) {
        *module = image_module(access->thread->image, access->frames[i] - 1, access->seq);
        if (!*module || !((*module)->record->head.flags & MODULE_LIBC))
            return access->frames[i];
    }
    *module = NULL;
    return 0;
}

static void find_unlocked_sites(struct locksets *table)
{
    const struct image *image = table->image;
    VEC_EACH (each, image->accesses) {
        const struct access *access = *each;
        enum hold_mode needed = access->kind == ACCESS_KIND_WRITE ? HOLD_EXCLUSIVE : HOLD_SHARED;
        if (access->seq < image->threaded ||
            static_lock_mode(table->std_lock, sample_of(&access->record->head)) == needed)
            continue;
        const struct module *module;
        uint64_t site = call_site(access, &module);
        *map_place(&table->unlocked_sites, &site, sizeof site) = table;
    }
}

struct locksets *locksets_compute(const struct image *image, const owner_facts *facts)
{
    struct locksets *table = must_allocate(1, sizeof *table);
    table->image = image;
    table->traits = traits_new(image);
    table->by_access = must_allocate(image->accesses.count, sizeof(struct lockset *));
    for (size_t i = 0; facts && i < facts->count; i++) {
        const struct owner_fact *fact = &facts->items[i];
        if (fact->image == image->id)
            *map_place(&table->facts, (uint32_t[]){fact->seq, fact->key}, 2 * sizeof(uint32_t)) =
                arena_copy(&image->model->arena, fact, 1, sizeof *fact);
    }
    statics_find_locks(&table->statics, image);
    rust_mutexes_find_statics(&table->mutex_statics, image);
    table->sampled = must_allocate(table->statics.locks.count, sizeof *table->sampled);
    for (size_t i = 0; i < table->statics.locks.count; i++) {
        const struct static_lock *lock = &table->statics.locks.items[i];
        table->sampled[i] = (struct lock){.name = lock->name,
                                          .doubt = lock->is_proven ? DOUBT_NONE : DOUBT_NOT_A_LOCK,
                                          .sampled = lock,
                                          .key = lock->lock_word * 4 + lock->lane};
        /* On macOS, once it has waiters, its word no longer tells how it is held. */
        if (lock->is_std)
            table->std_lock = image->record->libc == LIBC_APPLE ? NULL : lock;
        else if (!table->owners)
            table->owners = owners_survey(image);
    }
    if (table->std_lock)
        find_unlocked_sites(table);
    return table;
}

struct traits *locksets_traits(const struct locksets *table)
{
    return table->traits;
}

bool lockset_has_std_lock(struct locksets *table, const struct access *access)
{
    const struct image *image = table->image;
    /* An exec holds it only for reading, which keeps no reader from the swapped list. */
    if (!resource_is_variable(access->name) || access->op == OP_SWAP)
        return false;
    const struct module *module;
    uint64_t site = call_site(access, &module);
    bool in_rust_main =
        image->host & HOST_RUST && module && module->record->head.flags & MODULE_MAIN;
    bool libc_for_itself = access->flags & ACCESS_IN_LIBC;
    /* Samples still tell where names do not: in a stripped binary, or with std inlined. */
    if (in_rust_main && table->std_lock && !libc_for_itself)
        return !map_get(&table->unlocked_sites, &site, sizeof site);
    if (in_rust_main && !names_function(image, site, access->seq))
        return !libc_for_itself;
    if (libc_for_itself)
        return traits_of_stack(table->traits, &site, 1, access->seq) & TRAIT_STD &&
               strcmp(access->name, "PATH") == 0;
    return traits_of_access(table->traits, access) & TRAIT_STD;
}

static const char *hooked_lock_name(const struct image *image, const struct held_lock *held,
                                    uint32_t seq)
{
    struct arena *arena = &image->model->arena;
    const char *given = map_get(&image->lock_names, &held->address, sizeof held->address);
    if (held->kind == LOCK_FILE)
        return arena_format(arena, "the file lock on %s", given ? given : "a file");
    if (given && held->kind == LOCK_DECLARED)
        return given;
    const struct module *module = image_module(image, held->address, seq);
    const struct data_symbol *symbol =
        module ? symbols_data(module->file, held->address - module->record->bias) : NULL;
    if (symbol && symbol->offset)
        return arena_format(arena, "%s+%" PRIu64, symbol->name, symbol->offset);
    if (symbol)
        return symbol->name;
    return arena_format(arena, "the %s at %#" PRIx64, held->kind == LOCK_MUTEX ? "mutex" : "lock",
                        held->address);
}

static const struct lock *hooked_lock(struct locksets *table, const struct held_lock *held,
                                      uint32_t seq)
{
    const struct image *image = table->image;
    if (held->kind == LOCK_INTERPRETER)
        return &interpreter_lock;
    uint64_t key[] = {held->address, held->lifetime};
    void **place = map_place(&table->hooked, key, sizeof key);
    if (!*place) {
        struct lock lock = {.hooked = held,
                            .home = map_get(&table->mutex_statics, key, sizeof key)};
        lock.name = lock.home ? lock.home->name : hooked_lock_name(image, held, seq);
        *place = arena_copy(&image->model->arena, &lock, 1, sizeof lock);
    }
    return *place;
}

static void gather(struct gathering *gathering, const struct lock *lock, enum hold_mode mode,
                   bool certain)
{
    if (mode != HOLD_FREE && gathering->count < MOST_HOLDS)
        gathering->holds[gathering->count++] = (struct hold){lock, mode, certain};
}

static const struct lockset *intern(struct locksets *table, const struct gathering *gathering)
{
    const struct image *image = table->image;
    size_t size = gathering->count * sizeof gathering->holds[0];
    void **place = map_place(&table->sets, gathering->holds, size);
    if (!*place) {
        struct lockset *set = arena_allocate(&image->model->arena, 1, sizeof *set + size);
        set->count = gathering->count;
        memcpy(set->holds, gathering->holds, size);
        *place = set;
    }
    return *place;
}

/* Whether only chance may have put ACCESS within its test, and so under the test's locks. */
static bool could_come_later(const struct locksets *table, const struct access *access)
{
    const struct thread *thread = access->thread;
    while (thread_may_outlive_test(thread) &&
           traits_of_stack(table->traits, start_frames(thread->start), thread->start->frame_count,
                           thread->start->head.seq) &
               TRAIT_SCOPED)
        thread = thread->parent;
    return thread_may_outlive_test(thread) && !access_outlives_test(access);
}

static void gather_sampled(struct gathering *gathering, const struct locksets *table,
                           const struct access *access)
{
    struct sample sample = sample_of(&access->record->head);
    for (size_t i = 0; sample.count && i < table->statics.locks.count; i++) {
        const struct static_lock *lock = &table->statics.locks.items[i];
        enum hold_mode mode = lock->is_std ? HOLD_FREE : static_lock_mode(lock, sample);
        if (mode == HOLD_FREE)
            continue;
        const struct owner_fact *fact = map_get(
            &table->facts, (uint32_t[]){access->seq, table->sampled[i].key}, 2 * sizeof(uint32_t));
        if (fact ? !fact->held : owners_rule_out(table->owners, access, lock))
            continue;
        bool shown_by_frame = starts_with(lock->name, "temp_env::") &&
                              traits_of_access(table->traits, access) & TRAIT_TEMP_ENV;
        gather(
            gathering, &table->sampled[i], mode,
            fact || shown_by_frame ||
                (owners_certain(table->owners, access, lock) && !could_come_later(table, access)));
    }
}

static void gather_serial(struct gathering *gathering, const struct locksets *table,
                          const struct access *access)
{
    if (!(access->thread->image->host & HOST_RUST))
        return;
    unsigned traits = traits_of_access(table->traits, access);
    if (traits & (TRAIT_SERIAL | TRAIT_PARALLEL))
        gather(gathering, &serial_lock, traits & TRAIT_SERIAL ? HOLD_EXCLUSIVE : HOLD_SHARED, true);
    else if (table->statics.has_serial_test &&
             (traits & TRAIT_ASYNC ||
              !names_function(access->thread->image, access->depth ? access->frames[0] : 0,
                              access->seq)))
        /* serial_test may hold its lock unseen: its async wrapper is inlined away, and a rebuilt
         * binary has no names at all. */
        gather(gathering, &serial_lock, HOLD_EXCLUSIVE, false);
}

const struct lockset *lockset_of(struct locksets *table, const struct access *access)
{
    struct gathering gathering = {0};
    if (!access_is_recorded(access))
        return intern(table, &gathering);
    if (table->by_access[access->index])
        return table->by_access[access->index];
    const struct held_lock *held = access_locks(access->record);
    for (size_t i = 0; i < access->record->lock_count; i++)
        gather(&gathering, hooked_lock(table, &held[i], access->seq),
               held[i].shared ? HOLD_SHARED : HOLD_EXCLUSIVE, !held[i].is_creators);
    if (lockset_has_std_lock(table, access))
        gather(&gathering, &rust_lock,
               access->kind == ACCESS_KIND_WRITE ? HOLD_EXCLUSIVE : HOLD_SHARED, true);
    gather_serial(&gathering, table, access);
    gather_sampled(&gathering, table, access);
    return table->by_access[access->index] = intern(table, &gathering);
}

const struct hold *lockset_find(const struct lockset *set, const struct lock *lock)
{
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        if (hold->lock == lock)
            return hold;
    }
    return NULL;
}

const struct hold *lockset_serial_hold(const struct lockset *set)
{
    return lockset_find(set, &serial_lock);
}

static enum doubt doubt_between(const struct hold *a, const struct hold *b, bool by_thread)
{
    if (a->lock->doubt == DOUBT_SERIAL_KEY)
        return by_thread ? DOUBT_ATOMICS : DOUBT_SERIAL_KEY;
    if (!a->certain || !b->certain || (by_thread && a->lock->sampled))
        return DOUBT_OWNER;
    if (a->mode != HOLD_EXCLUSIVE && b->mode != HOLD_EXCLUSIVE)
        return DOUBT_READ_LOCK;
    return a->lock->doubt;
}

struct exclusion_result locksets_exclude(const struct lockset *one, const struct lockset *other,
                                         bool for_memory, bool by_thread)
{
    struct exclusion_result best = {EXCLUDES_NOT, DOUBT_NONE, NULL};
    for (const struct hold *a = one->holds; a < one->holds + one->count; a++) {
        for (const struct hold *b = other->holds; b < other->holds + other->count; b++) {
            if (a->lock != b->lock || (a->mode == HOLD_SHARED && b->mode == HOLD_SHARED) ||
                (a->lock->reach == REACH_MEMORY && !for_memory))
                continue;
            enum doubt doubt = doubt_between(a, b, by_thread);
            if (doubt == DOUBT_NONE)
                return (struct exclusion_result){EXCLUDES, doubt, a->lock};
            if (best.exclusion == EXCLUDES_NOT)
                best = (struct exclusion_result){EXCLUDES_PERHAPS, doubt, a->lock};
        }
    }
    return best;
}

void locksets_free(struct locksets *table)
{
    traits_free(table->traits);
    free(table->by_access);
    map_free(&table->facts);
    VEC_FREE(table->statics.locks);
    owners_free(table->owners);
    free(table->sampled);
    map_free(&table->hooked);
    map_free(&table->mutex_statics);
    map_free(&table->sets);
    map_free(&table->unlocked_sites);
    free(table);
}
