#include "analysis/races/history.h"

#include "analysis/races/inherit.h"

enum {
    MOST_WIDE_TOUCHES = 1000000
};

struct gatherer {
    struct histories *histories;
    const struct image *image;
    struct traits *traits;
    struct map first_walks; /* by test */
    size_t wide_touches;
    struct map set_ups;           /* by seq */
    const struct histories *like; /* may be NULL */
};

/* std reads these for itself, to format a panic or size a stack: no test's result hangs on it. */
static bool is_runtimes_own(const struct gatherer *gatherer, const struct access *access)
{
    if (access->op == OP_WALK)
        return traits_of_access(gatherer->traits, access) & TRAIT_SPAWN;
    if (access->kind != ACCESS_KIND_READ ||
        (!starts_with(access->name, "RUST_") && resource_is_variable(access->name)))
        return false;
    return strcmp(access->name, "RUST_MIN_STACK") == 0 ||
           traits_of_access(gatherer->traits, access) & TRAIT_PANIC;
}

static bool is_found_set_up(const struct gatherer *gatherer, const struct access *access)
{
    return access->test && map_get(&gatherer->set_ups, &access->seq, sizeof access->seq);
}

static enum doubt own_doubt(const struct gatherer *gatherer, const struct access *access)
{
    const struct image *image = gatherer->image;
    bool in_once = access->test && traits_of_access(gatherer->traits, access) & TRAIT_ONCE;
    /* A lock that is not listed may be the one that guards it. */
    enum doubt otherwise =
        access->flags & (ACCESS_LOCKS_CUT | ACCESS_WORDS_CUT) ? DOUBT_LIMIT : DOUBT_NONE;
    if (access->kind == ACCESS_KIND_WRITE)
        return in_once || is_found_set_up(gatherer, access) ? DOUBT_ONCE : otherwise;
    bool is_kept =
        in_once || (access->test && traits_of_access(gatherer->traits, access) & TRAIT_CACHE);
    if (is_kept && (image->tests.count > 1 || gatherer->like)) /* a rerun leaves the others out */
        return DOUBT_CACHED;
    if (access_outlives_test(access))
        return DOUBT_WORKER;
    return access->op == OP_WALK ? DOUBT_POSSIBLE_READ : otherwise;
}

static void push_touch(struct gatherer *gatherer, struct history *history,
                       const struct touch *touch)
{
    VEC_PUSH(history->touches, arena_copy(&gatherer->histories->arena, touch, 1, sizeof *touch));
}

/* Nothing shows whom a thread works for if it has no test, or no longer: any that was running. */
static void add_clients(struct gatherer *gatherer, struct history *history, struct touch touch)
{
    const struct access *access = touch.access;
    touch.doubt = touch.doubt == DOUBT_CACHED ? DOUBT_CACHED : DOUBT_WORKER;
    VEC_EACH (test, gatherer->image->tests) {
        if ((*test)->began > access->seq)
            break;
        touch.test = *test;
        if (*test != access->test && (!test_has_ended(*test) || (*test)->ended > access->seq))
            push_touch(gatherer, history, &touch);
    }
}

static void add_touch(struct gatherer *gatherer, struct history *history, struct touch touch)
{
    const struct access *access = touch.access;
    touch.name = history->name;
    touch.test = access->test;
    enum doubt doubt = own_doubt(gatherer, access);
    if (doubt && (doubt != DOUBT_LIMIT || !touch.doubt))
        touch.doubt = doubt;
    push_touch(gatherer, history, &touch);
    if (access->kind != ACCESS_KIND_WRITE &&
        (access_outlives_test(access) || access_is_outsiders(access)))
        add_clients(gatherer, history, touch);
}

static bool was_ever_set(const struct resource *resource)
{
    VEC_EACH (access, resource->accesses) {
        if ((*access)->value != VALUE_UNSET)
            return true;
    }
    return false;
}

static struct history *add_history(struct histories *histories, const char *name)
{
    struct history *history = arena_allocate(&histories->arena, 1, sizeof *history);
    history->name = name;
    VEC_PUSH(histories->all, history);
    *map_place(&histories->by_name, name, strlen(name)) = history;
    return history;
}

static void add_histories(struct gatherer *gatherer)
{
    struct histories *histories = gatherer->histories;
    bool is_cleared = false;
    VEC_EACH (access, gatherer->image->wide_accesses)
        is_cleared |= (*access)->op == OP_CLEARENV && access_is_concurrent(*access);
    VEC_EACH (each, gatherer->image->resources) {
        const struct resource *resource = *each;
        const char *harness_variable = gatherer->image->harness->own_variable;
        if (harness_variable && strcmp(resource->name, harness_variable) == 0)
            continue;
        if (!resource->written &&
            !(gatherer->like && histories_find(gatherer->like, resource->name)) &&
            !(is_cleared && resource_is_variable(resource->name) && was_ever_set(resource)))
            continue;
        struct history *history = add_history(histories, resource->name);
        VEC_EACH (access, resource->accesses) {
            if (access_is_concurrent(*access) && !is_runtimes_own(gatherer, *access))
                add_touch(gatherer, history, (struct touch){.access = *access});
        }
    }
    /* A walk or a child also reads the variables that only gatherer->like has histories of. */
    for (size_t i = 0;
         gatherer->like && gatherer->image->wide_accesses.count && i < gatherer->like->all.count;
         i++) {
        if (!histories_find(histories, gatherer->like->all.items[i]->name))
            add_history(histories, gatherer->like->all.items[i]->name);
    }
}

static void add_wide_access(struct gatherer *gatherer, const struct access *access)
{
    struct family family = {0};
    bool is_child = access->kind == ACCESS_KIND_CHILD;
    if (is_child)
        family_survey(&family, access);
    void **first_walk = access->op == OP_WALK && !access_is_presumed(access)
                            ? map_place(&gatherer->first_walks, &access->test, sizeof(void *))
                            : NULL;
    if (first_walk && !*first_walk)
        *first_walk = (void *)(uintptr_t)access;
    VEC_EACH (history, gatherer->histories->all) {
        struct touch touch = {.access = access};
        if (is_child ? !family_inherits(&family, *history, &touch)
                     : !resource_is_variable((*history)->name))
            continue;
        if (gatherer->wide_touches++ >= MOST_WIDE_TOUCHES) {
            gatherer->histories->are_cut = true;
            break;
        }
        add_touch(gatherer, *history, touch);
    }
    family_free(&family);
}

static void find_values(struct history *history)
{
    uint64_t first_read = VALUE_UNKNOWN;
    const struct access *first_write = NULL, *set_up = NULL;
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        if (access->kind == ACCESS_KIND_WRITE && !first_write)
            first_write = access;
        if (touch_is_set_up(*touch) && !(access->flags & ACCESS_KEEPS_OLD))
            set_up = access;
        if (access->kind == ACCESS_KIND_READ && access->op != OP_WALK && !first_write &&
            first_read == VALUE_UNKNOWN)
            first_read = access->value;
    }
    /* The first write's old value is surer than a read's, whose record can come before the write
     * that it finds. */
    history->initial =
        first_write && first_write->op != OP_CLEARENV ? first_write->record->old_value : first_read;
    history->resting = set_up ? set_up->value : history->initial;
}

static void gather_uses(struct gatherer *gatherer, struct history *history)
{
    struct map by_test = {0};
    VEC_EACH (touch, history->touches) {
        if (!(*touch)->test)
            continue;
        void **place = map_place(&by_test, &(*touch)->test, sizeof(struct party *));
        if (!*place) {
            *place = arena_copy(&gatherer->histories->arena,
                                &(struct use){.test = (*touch)->test, .history = history}, 1,
                                sizeof(struct use));
            VEC_PUSH(history->uses, *place);
        }
        VEC_PUSH(((struct use *)*place)->touches, *touch);
    }
    VEC_EACH (use, history->uses) {
        use_complete(*use, map_get(&gatherer->first_walks, &(*use)->test, sizeof(struct party *)));
        uint32_t found = 0;
        VEC_EACH (touch, (*use)->touches)
            found += touch_is_set_up(*touch) && is_found_set_up(gatherer, (*touch)->access);
        if (found > history->found_set_up_writes)
            history->found_set_up_writes = found;
    }
    map_free(&by_test);
}

void histories_gather(struct histories *histories, const struct image *image,
                      struct locksets *locksets, const set_up_facts *set_ups)
{
    histories_gather_like(histories, image, locksets, set_ups, NULL);
}

void histories_gather_like(struct histories *histories, const struct image *image,
                           struct locksets *locksets, const set_up_facts *set_ups,
                           const struct histories *like)
{
    struct gatherer gatherer = {histories, image, locksets_traits(locksets), {0}, 0, {0}, like};
    *histories = (struct histories){0};
    if (!image->threaded)
        return;
    for (size_t i = 0; set_ups && i < set_ups->count; i++) {
        if (set_ups->items[i].image == image->id)
            *map_place(&gatherer.set_ups, &set_ups->items[i].seq, sizeof(uint32_t)) = histories;
    }
    add_histories(&gatherer);
    for (size_t i = 0; histories->all.count && i < image->wide_accesses.count; i++) {
        const struct access *access = image->wide_accesses.items[i];
        if (access_is_concurrent(access) && !is_runtimes_own(&gatherer, access))
            add_wide_access(&gatherer, access);
    }
    VEC_EACH (history, histories->all) {
        VEC_SORT((*history)->touches, compare_touches);
        find_values(*history);
        gather_uses(&gatherer, *history);
    }
    map_free(&gatherer.first_walks);
    map_free(&gatherer.set_ups);
}

void histories_free(struct histories *histories)
{
    VEC_EACH (history, histories->all) {
        VEC_EACH (use, (*history)->uses)
            VEC_FREE((*use)->touches);
        VEC_FREE((*history)->uses);
        VEC_FREE((*history)->touches);
    }
    VEC_FREE(histories->all);
    map_free(&histories->by_name);
    arena_free(&histories->arena);
}

struct history *histories_find(const struct histories *histories, const char *name)
{
    return map_get(&histories->by_name, name, strlen(name));
}
