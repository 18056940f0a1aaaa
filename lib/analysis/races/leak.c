/* A test ends with a variable changed, and another depends on the value that it started with. */
#include "analysis/hosts/rust_frames.h"
#include "analysis/races/cleanup.h"
#include "analysis/races/races.h"

/* One test's use of the variable. */
struct use {
    struct event *dependence; /* a read that comes before any write of its own */
    struct event *last_write;
    struct event *set_up; /* its write inside a Once */
    uint64_t found;       /* the value that it first came upon */
    size_t reads_before_writing;
};

typedef VEC(struct use *) use_list;

static void take_event(struct use *use, struct event *event)
{
    bool sets = event->kind == EVENT_WRITE && !(event_flags(event) & ACCESS_KEEPS_OLD);
    if (sets && !use->last_write) {
        /* A lone read before its own write only saves the old value. */
        if (use->reads_before_writing == 1 && use->dependence->kind == EVENT_READ)
            use->dependence = NULL;
        if (use->found == VALUE_PENDING)
            use->found =
                event->record->op == OP_CLEARENV ? VALUE_PENDING : event->record->old_value;
    }
    if (sets) {
        if (traits_of_event(event) & TRAIT_ONCE)
            use->set_up = event;
        /* Putting back what the Once set leaves only the Once's change behind. */
        use->last_write = use->set_up && use->set_up->value == event->value ? use->set_up : event;
    } else if (event->kind != EVENT_WRITE && !use->last_write) {
        if (!use->reads_before_writing++)
            use->dependence = event;
        if (event->kind == EVENT_READ)
            use->found = event->value;
    }
}

static use_list gather_uses(struct arena *arena, const event_list *events)
{
    use_list uses = {0};
    struct map by_test = {0};
    VEC_EACH (event, *events) {
        if (!(*event)->test)
            continue;
        void **place = map_place(&by_test, &(*event)->test, sizeof(struct party *));
        if (!*place) {
            *place =
                arena_copy(arena, &(struct use){.found = VALUE_PENDING}, 1, sizeof(struct use));
            VEC_PUSH(uses, *place);
        }
        take_event(*place, *event);
    }
    map_free(&by_test);
    return uses;
}

/* Putting back what it found is no leak, even if that was another test's value. */
static bool leaks(const struct use *use, uint64_t baseline)
{
    if (!use->last_write || use->last_write->value == baseline)
        return false;
    const struct party *test = use->last_write->test;
    bool cut_short = image_is_libtest(test->head->image) && !test->head->end;
    return !cut_short && use->last_write->value != use->found;
}

static struct claim claim_between(struct event *event, struct event *partner, struct event *write,
                                  struct event *read)
{
    enum doubt doubt = traits_of_event(write) & TRAIT_ONCE ? DOUBT_ONCE
                       : read->inherited_in_doubt          ? DOUBT_CHILD
                                                           : DOUBT_NONE;
    bool saw_it = read->kind == EVENT_READ && read->value == write->value && read->seq > write->seq;
    if (!doubt && sweeps_may_hide(write, read, saw_it))
        doubt = DOUBT_SWEEP;
    return (struct claim){.event = event,
                          .partner = partner,
                          .judgement = {doubt ? STANDING_DOUBTFUL : STANDING_RACING, doubt, NULL},
                          .observed = saw_it};
}

/* The worst claim for EVENT among the first few of CANDIDATES. */
static void add_claim(claim_list *claims, struct event *event, const event_list *candidates)
{
    enum {
        MOST_TRIED = 16
    };
    struct claim best = {0};
    for (size_t i = 0; i < candidates->count && i < MOST_TRIED; i++) {
        struct event *partner = candidates->items[i];
        bool is_write = event->kind == EVENT_WRITE;
        struct claim claim =
            claim_between(event, partner, is_write ? event : partner, is_write ? partner : event);
        if (partner->test != event->test && (claim.judgement.standing * 2 + claim.observed >
                                             best.judgement.standing * 2 + best.observed))
            best = claim;
    }
    if (best.event)
        VEC_PUSH(*claims, best);
}

void races_find_leak(struct image *image, struct variable *variable, const event_list *events,
                     claim_list *claims)
{
    if (!image->tests.count)
        return;
    struct arena arena = {0};
    event_list in_tests = {0}, leaking = {0}, depending = {0};
    VEC_EACH (event, variable->events) {
        if ((*event)->test)
            VEC_PUSH(in_tests, *event);
    }
    uint64_t baseline = pairs_baseline(&in_tests);
    use_list uses = gather_uses(&arena, events);
    VEC_EACH (use, uses) {
        if (leaks(*use, baseline))
            VEC_PUSH(leaking, (*use)->last_write);
        if ((*use)->dependence)
            VEC_PUSH(depending, (*use)->dependence);
    }
    VEC_EACH (write, leaking)
        add_claim(claims, *write, &depending);
    VEC_EACH (read, depending)
        add_claim(claims, *read, &leaking);
    VEC_FREE(uses);
    VEC_FREE(in_tests);
    VEC_FREE(leaking);
    VEC_FREE(depending);
    arena_free(&arena);
}
