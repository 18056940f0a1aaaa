#include "analysis/races/races.h"

#include <stdio.h>

#include "analysis/hosts/rust_frames.h"
#include "analysis/locks/owner.h"
#include "analysis/model/children.h"
#include "analysis/model/names.h"
#include "trace/hash.h"

static const char *const kind_names[] = {"value", "memory", "leak", "inherit"};

static int pair_weight(const struct pair *pair)
{
    return (int)pair->status.state * 8 + pair->access->unfinished * 4 + pair->observed * 2 +
           (pair->access->kind != ACCESS_KIND_WRITE);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    int heavier = COMPARE(b->weight, a->weight);
    return heavier ? heavier : COMPARE(a->seq, b->seq);
}

void races_add_race(race_list *races, enum race_kind kind, struct image *image, const char *name,
                    pair_list *pairs, const char *identity)
{
    if (!pairs->count)
        return;
    VEC_EACH (pair, *pairs) {
        pair->weight = (uint8_t)pair_weight(pair);
        pair->seq = pair->access->seq;
    }
    VEC_SORT(*pairs, compare_pairs);
    struct race *race = arena_allocate(&image->model->arena, 1, sizeof *race);
    *race = (struct race){.kind = kind,
                          .image = image,
                          .variable = image_variable(image, name),
                          .name = name,
                          .pairs = *pairs,
                          .state = pairs->items[0].status.state};
    VEC_EACH (pair, *pairs)
        race->observed |= pair->observed && pair->status.state == race->state;
    uint64_t hash =
        hash_mix(hash_mix(hash_text(kind_names[kind]), hash_text(name)), hash_text(identity));
    snprintf(race->id, sizeof race->id, "%06x", (unsigned)(hash >> 40));
    VEC_PUSH(*races, race);
    *pairs = (pair_list){0};
}

void races_free(race_list *races)
{
    VEC_EACH (race, *races)
        VEC_FREE((*race)->pairs);
    VEC_FREE(*races);
}

/* The first writer by name, racing or not: which pairs one run can prove varies, but that does not.
 */
static const char *identity_of(const struct variable *variable)
{
    const char *first = NULL;
    struct map seen = {0};
    VEC_EACH (each, variable->accesses) {
        struct access *access = *each;
        if (access->kind != ACCESS_KIND_WRITE || access->seq < access->thread->image->threaded)
            continue;
        /* Whichever test comes first runs a Once. */
        if (traits_of_access(access) & TRAIT_ONCE)
            continue;
        void **place =
            access->test ? NULL : map_place(&seen, &access->frames, sizeof access->frames);
        if (place && *place)
            continue;
        const char *name = access->test ? access->test->name : names_site(access)->function;
        if (place)
            *place = access;
        if (name && (!first || strcmp(name, first) < 0))
            first = name;
    }
    map_free(&seen);
    return first ? first : "";
}

/* The write whose value the read at INDEX found, or NULL. */
static struct access *source_of(const access_list *accesses, const access_list *writes,
                                size_t index, size_t writes_before)
{
    const struct access *read = accesses->items[index];
    struct access *last = writes_before ? writes->items[writes_before - 1] : NULL;
    if (read->kind == ACCESS_KIND_CHILD)
        return last;
    if (last && last->value == read->value)
        return last;
    /* A read's record is made before the call, so the write's may follow it. */
    struct access *next = writes_before < writes->count ? writes->items[writes_before] : NULL;
    return next && next->value == read->value ? next : NULL;
}

static struct map last_writes_by_party(const access_list *writes)
{
    struct map last = {0};
    VEC_EACH (write, *writes)
        *map_place(&last, &(*write)->test, sizeof(struct party *)) = *write;
    return last;
}

/* Mark the pairs of reads that found another party's value. Between tests that also ends any
 * doubt about a lock, unless the value was one that a finished test had left behind. */
static void mark_observed(const access_list *accesses, pair_list *pairs)
{
    struct map sources = {0};
    access_list writes = {0};
    VEC_EACH (access, *accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE && !(access_flags(*access) & ACCESS_KEEPS_OLD))
            VEC_PUSH(writes, *access);
    }
    for (size_t i = 0, before = 0; i < accesses->count; i++) {
        struct access *access = accesses->items[i];
        while (before < writes.count && writes.items[before]->seq <= access->seq)
            before++;
        struct access *source =
            access->kind == ACCESS_KIND_WRITE ? NULL : source_of(accesses, &writes, i, before);
        if (source && source->value != access->expected && !access->inherited_in_doubt)
            *map_place(&sources, &access, sizeof(struct access *)) = source;
    }
    struct map last = last_writes_by_party(&writes);
    uint64_t initial = pairs_initial_value(accesses);
    VEC_EACH (pair, *pairs) {
        struct access *source = map_get(&sources, &pair->access, sizeof(struct access *));
        struct pair_status status = {0};
        if (source)
            status = pairs_judge(&(struct pairing){0}, source, pair->access, pair->by_thread);
        bool left_behind =
            source && map_get(&last, &source->test, sizeof(struct party *)) == source;
        bool in_window = !left_behind || pair->access->expected != initial;
        if (status.state < PAIR_DOUBTFUL || (!pair->by_thread && !in_window))
            continue;
        if (!pair->by_thread && status.doubt != DOUBT_ONCE && !left_behind &&
            !owners_may_serve_others(source) && !owners_may_serve_others(pair->access))
            status = (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL};
        if (status.state >= pair->status.state)
            pair_observe(pair, source, status);
    }
    VEC_FREE(writes);
    map_free(&sources);
    map_free(&last);
}

/* std reads these for itself, to format a panic or size a stack, and no test's outcome hangs on it.
 */
static bool is_runtimes_own(struct access *access)
{
    if (access->kind != ACCESS_KIND_READ || !starts_with(access->name, "RUST_"))
        return false;
    return strcmp(access->name, "RUST_MIN_STACK") == 0 || traits_of_access(access) & TRAIT_PANIC;
}

static void find_in_variable(struct image *image, struct variable *variable, race_list *races)
{
    access_list direct = {0}, inheriting = {0}, all = {0};
    VEC_EACH (access, variable->accesses) {
        if (is_runtimes_own(*access))
            continue;
        VEC_PUSH(direct, *access);
        VEC_PUSH(all, *access);
        if ((*access)->kind == ACCESS_KIND_WRITE && variable->inherited.count)
            VEC_PUSH(inheriting, *access);
    }
    VEC_EACH (access, variable->inherited) {
        VEC_PUSH(inheriting, *access);
        VEC_PUSH(all, *access);
    }
    VEC_SORT(inheriting, compare_accesses);
    if (variable->inherited.count)
        VEC_SORT(all, compare_accesses);

    pair_list pairs[RACE_INHERIT + 1] = {0};
    variable->guards.count = 0;
    pairs_find(&(struct pairing){.variable = variable}, &inheriting, &pairs[RACE_INHERIT]);
    mark_observed(&inheriting, &pairs[RACE_INHERIT]);
    pairs_find(&(struct pairing){.writes_conflict = true, .variable = variable}, &direct,
               &pairs[RACE_VALUE]);
    if (pairs[RACE_VALUE].count)
        mark_observed(&direct, &pairs[RACE_VALUE]);
    races_find_leak(image, variable, &all, &pairs[RACE_LEAK]);
    const char *identity = NULL;
    for (int kind = 0; kind <= RACE_INHERIT; kind++) {
        if (pairs[kind].count && !identity)
            identity = identity_of(variable);
        races_add_race(races, kind, image, variable->name, &pairs[kind], identity);
    }
    VEC_FREE(direct);
    VEC_FREE(inheriting);
    VEC_FREE(all);
}

/* No call shows an edit of a putenv buffer, so only its reader and the putenv can be named. */
static void find_edited_buffer(struct image *image, struct variable *variable, race_list *races)
{
    pair_list pairs = {0};
    struct access *put = NULL;
    VEC_EACH (access, variable->accesses) {
        if ((*access)->record->op == OP_PUTENV)
            put = *access;
        if (put && !pairs.count && access_flags(*access) & ACCESS_BUFFER_EDITED &&
            (*access)->thread != put->thread)
            VEC_PUSH(pairs, (struct pair){.access = *access,
                                          .partner = put,
                                          .status = {PAIR_DOUBTFUL, DOUBT_EDITED_BUFFER, NULL},
                                          .by_thread = true});
    }
    races_add_race(races, RACE_VALUE, image, variable->name, &pairs, "an edited buffer");
}

void races_find(struct image *image, race_list *races)
{
    if (!image->threaded)
        return;
    if (!image->has_inheritance)
        children_find_inheritance(image);
    image->has_inheritance = true;
    VEC_EACH (variable, image->variables) {
        if ((*variable)->written)
            find_in_variable(image, *variable, races);
        find_edited_buffer(image, *variable, races);
    }
    races_find_memory(image, races);
}
