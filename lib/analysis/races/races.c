#include "analysis/races/races.h"

#include <stdio.h>

#include "analysis/hosts/rust_frames.h"
#include "analysis/locks/owner.h"
#include "analysis/model/children.h"
#include "analysis/model/names.h"
#include "trace/hash.h"

static const char *const kind_names[] = {"value", "memory", "leak", "inherit"};

static int claim_weight(const struct claim *claim)
{
    return (int)claim->judgement.standing * 8 + claim->event->unfinished * 4 + claim->observed * 2 +
           (claim->event->kind != EVENT_WRITE);
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    int heavier = COMPARE(b->weight, a->weight);
    return heavier ? heavier : COMPARE(a->seq, b->seq);
}

void races_add_case(case_list *cases, enum race_kind kind, struct image *image, const char *name,
                    claim_list *claims, const char *identity)
{
    if (!claims->count)
        return;
    VEC_EACH (claim, *claims) {
        claim->weight = (uint8_t)claim_weight(claim);
        claim->seq = claim->event->seq;
    }
    VEC_SORT(*claims, compare_claims);
    struct case_file *file = arena_allocate(&image->model->arena, 1, sizeof *file);
    *file = (struct case_file){.kind = kind,
                               .image = image,
                               .variable = image_variable(image, name),
                               .name = name,
                               .claims = *claims,
                               .standing = claims->items[0].judgement.standing};
    VEC_EACH (claim, *claims)
        file->observed |= claim->observed && claim->judgement.standing == file->standing;
    uint64_t hash =
        hash_mix(hash_mix(hash_text(kind_names[kind]), hash_text(name)), hash_text(identity));
    snprintf(file->id, sizeof file->id, "%06x", (unsigned)(hash >> 40));
    VEC_PUSH(*cases, file);
    *claims = (claim_list){0};
}

void races_free(case_list *cases)
{
    VEC_EACH (file, *cases)
        VEC_FREE((*file)->claims);
    VEC_FREE(*cases);
}

/* The first writer by name, racing or not: which pairs one run can prove varies, but that does not.
 */
static const char *identity_of(const struct variable *variable)
{
    const char *first = NULL;
    struct map seen = {0};
    VEC_EACH (each, variable->events) {
        struct event *event = *each;
        if (event->kind != EVENT_WRITE || event->seq < event->thread->image->threaded)
            continue;
        /* Whichever test comes first runs a Once. */
        if (traits_of_event(event) & TRAIT_ONCE)
            continue;
        void **place = event->test ? NULL : map_place(&seen, &event->frames, sizeof event->frames);
        if (place && *place)
            continue;
        const char *name = event->test ? event->test->name : naming_site(event)->function;
        if (place)
            *place = event;
        if (name && (!first || strcmp(name, first) < 0))
            first = name;
    }
    map_free(&seen);
    return first ? first : "";
}

/* The write whose value the read at INDEX found, or NULL. */
static struct event *source_of(const event_list *events, const event_list *writes, size_t index,
                               size_t writes_before)
{
    const struct event *read = events->items[index];
    struct event *last = writes_before ? writes->items[writes_before - 1] : NULL;
    if (read->kind == EVENT_CHILD)
        return last;
    if (last && last->value == read->value)
        return last;
    /* A read's record is made before the call, so the write's may follow it. */
    struct event *next = writes_before < writes->count ? writes->items[writes_before] : NULL;
    return next && next->value == read->value ? next : NULL;
}

static struct map last_writes_by_party(const event_list *writes)
{
    struct map last = {0};
    VEC_EACH (write, *writes)
        *map_place(&last, &(*write)->test, sizeof(struct party *)) = *write;
    return last;
}

/* Mark the claims of reads that found another party's value. Between tests that also ends any
 * doubt about a lock, unless the value was one that a finished test had left behind. */
static void mark_observed(const event_list *events, claim_list *claims)
{
    struct map sources = {0};
    event_list writes = {0};
    VEC_EACH (event, *events) {
        if ((*event)->kind == EVENT_WRITE && !(event_flags(*event) & ACCESS_KEEPS_OLD))
            VEC_PUSH(writes, *event);
    }
    for (size_t i = 0, before = 0; i < events->count; i++) {
        struct event *event = events->items[i];
        while (before < writes.count && writes.items[before]->seq <= event->seq)
            before++;
        struct event *source =
            event->kind == EVENT_WRITE ? NULL : source_of(events, &writes, i, before);
        if (source && source->value != event->expected && !event->inherited_in_doubt)
            *map_place(&sources, &event, sizeof(struct event *)) = source;
    }
    struct map last = last_writes_by_party(&writes);
    uint64_t baseline = pairs_baseline(events);
    VEC_EACH (claim, *claims) {
        struct event *source = map_get(&sources, &claim->event, sizeof(struct event *));
        struct judgement judgement = {0};
        if (source)
            judgement = pairs_judge(&(struct pairing){0}, source, claim->event, claim->by_thread);
        bool left_behind =
            source && map_get(&last, &source->test, sizeof(struct party *)) == source;
        bool in_window = !left_behind || claim->event->expected != baseline;
        if (judgement.standing < STANDING_DOUBTFUL || (!claim->by_thread && !in_window))
            continue;
        if (!claim->by_thread && judgement.doubt != DOUBT_ONCE && !left_behind &&
            !holders_may_serve_others(source) && !holders_may_serve_others(claim->event))
            judgement = (struct judgement){STANDING_RACING, DOUBT_NONE, NULL};
        if (judgement.standing >= claim->judgement.standing)
            claim_observe(claim, source, judgement);
    }
    VEC_FREE(writes);
    map_free(&sources);
    map_free(&last);
}

/* std reads these for itself, to format a panic or size a stack, and no test's outcome hangs on it.
 */
static bool is_runtimes_own(struct event *event)
{
    if (event->kind != EVENT_READ || !starts_with(event->name, "RUST_"))
        return false;
    return strcmp(event->name, "RUST_MIN_STACK") == 0 || traits_of_event(event) & TRAIT_PANIC;
}

static void find_in_variable(struct image *image, struct variable *variable, case_list *cases)
{
    event_list direct = {0}, inheriting = {0}, all = {0};
    VEC_EACH (event, variable->events) {
        if (is_runtimes_own(*event))
            continue;
        VEC_PUSH(direct, *event);
        VEC_PUSH(all, *event);
        if ((*event)->kind == EVENT_WRITE && variable->inherited.count)
            VEC_PUSH(inheriting, *event);
    }
    VEC_EACH (event, variable->inherited) {
        VEC_PUSH(inheriting, *event);
        VEC_PUSH(all, *event);
    }
    VEC_SORT(inheriting, compare_events);
    if (variable->inherited.count)
        VEC_SORT(all, compare_events);

    claim_list claims[RACE_INHERIT + 1] = {0};
    variable->guards.count = 0;
    pairs_find(&(struct pairing){.variable = variable}, &inheriting, &claims[RACE_INHERIT]);
    mark_observed(&inheriting, &claims[RACE_INHERIT]);
    pairs_find(&(struct pairing){.writes_conflict = true, .variable = variable}, &direct,
               &claims[RACE_VALUE]);
    if (claims[RACE_VALUE].count)
        mark_observed(&direct, &claims[RACE_VALUE]);
    races_find_leak(image, variable, &all, &claims[RACE_LEAK]);
    const char *identity = NULL;
    for (int kind = 0; kind <= RACE_INHERIT; kind++) {
        if (claims[kind].count && !identity)
            identity = identity_of(variable);
        races_add_case(cases, kind, image, variable->name, &claims[kind], identity);
    }
    VEC_FREE(direct);
    VEC_FREE(inheriting);
    VEC_FREE(all);
}

/* No call shows an edit of a putenv buffer, so only its reader and the putenv can be named. */
static void find_edited_buffer(struct image *image, struct variable *variable, case_list *cases)
{
    claim_list claims = {0};
    struct event *put = NULL;
    VEC_EACH (event, variable->events) {
        if ((*event)->record->op == OP_PUTENV)
            put = *event;
        if (put && !claims.count && event_flags(*event) & ACCESS_BUFFER_EDITED &&
            (*event)->thread != put->thread)
            VEC_PUSH(claims,
                     (struct claim){.event = *event,
                                    .partner = put,
                                    .judgement = {STANDING_DOUBTFUL, DOUBT_EDITED_BUFFER, NULL},
                                    .by_thread = true});
    }
    races_add_case(cases, RACE_VALUE, image, variable->name, &claims, "an edited buffer");
}

void races_find(struct image *image, case_list *cases)
{
    if (!image->threaded)
        return;
    if (!image->has_inheritance)
        offspring_find_inheritance(image);
    image->has_inheritance = true;
    VEC_EACH (variable, image->variables) {
        if ((*variable)->written)
            find_in_variable(image, *variable, cases);
        find_edited_buffer(image, *variable, cases);
    }
    races_find_memory(image, cases);
}
