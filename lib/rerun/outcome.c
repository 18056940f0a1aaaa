#include "rerun/outcome.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/children.h"
#include "rerun/guard_name.h"

/* A party's pause at its point. */
struct pause {
    struct access *point;
    uint32_t from;
    uint32_t inside_until;   /* it was still in the call */
    uint32_t adjacent_until; /* it had done nothing since but drop Rust's environment lock */
    const struct record_scheduler *release;
};

/* A party as it appears in the rerun. */
struct part {
    struct party *party;
    access_list accesses; /* those that bear on the race */
    struct pause pause;
    bool blocked; /* while the lead was paused */
    const struct record_scheduler
        *woke; /* the lead's wake that led, perhaps through others, to it */
    uint32_t woken_at;
    bool woken_directly;
};

struct performance {
    const struct race *race;
    const struct schedule *schedule;
    uint64_t patience;
    struct image *image;
    struct variable *variable;
    bool by_thread;
    struct map parts;      /* by party */
    struct map by_lineage; /* the others */
    VEC(struct part *) all;
    struct part *lead;
    struct part *last_other;
    const struct record_scheduler *first_wake;
    bool gave_up;
    struct arena arena;
};

const struct outcome outcome_own_reset = {
    .kind = OUTCOME_GUARDED, .guard = "its readers' own reset", .is_one_way = true};

static struct part *part_of(struct performance *performance, uint32_t thread_id)
{
    struct thread *thread = image_thread(performance->image, thread_id);
    if (!thread)
        return NULL;
    struct party *party = performance->by_thread || !thread->test ? &thread->self : thread->test;
    void **place = map_place(&performance->parts, &party, sizeof(struct party *));
    if (!*place) {
        *place =
            arena_copy(&performance->arena, &(struct part){.party = party}, 1, sizeof(struct part));
        VEC_PUSH(performance->all, *place);
    }
    return *place;
}

static bool bears_on_race(const struct performance *performance, const struct access *access)
{
    const struct race *race = performance->race;
    if (access->kind == ACCESS_KIND_CHILD)
        return race->kind != RACE_VALUE;
    if (race->kind == RACE_MEMORY && access->kind == ACCESS_KIND_WRITE)
        return races_write_moves(access);
    return access->record->op == OP_CLEARENV || strcmp(access->name, race->name) == 0;
}

static void take_hold(struct part *part, const struct record_scheduler *note)
{
    struct pause *pause = &part->pause;
    uint32_t seq = note->head.seq;
    if (note->event == SCHEDULER_HOLD && note->detail == HOLD_AT_POINT && part->accesses.count) {
        *pause = (struct pause){VEC_LAST(part->accesses), seq, UINT32_MAX, UINT32_MAX, NULL};
        return;
    }
    if (!pause->point || pause->point->thread->id != note->head.thread)
        return;
    bool handing_over = pause->release && pause->release->detail == GO_HAND_OVER;
    if (note->event == SCHEDULER_HOLD && note->detail == HOLD_HANDED_OVER && handing_over) {
        pause->adjacent_until = UINT32_MAX;
    } else if (note->event == SCHEDULER_GO && pause->adjacent_until == UINT32_MAX) {
        pause->inside_until = pause->release ? pause->inside_until : seq;
        pause->adjacent_until = seq;
        pause->release = note;
    }
}

static void take_wake(struct performance *performance, struct part *waker,
                      const struct record_scheduler *note)
{
    struct part *lead = performance->lead, *sleeper = part_of(performance, note->peer);
    if (!lead || !lead->pause.release || !sleeper || sleeper == lead || sleeper->woke ||
        (waker != lead && !waker->woke))
        return;
    bool is_bystander = !map_get(&performance->by_lineage,
                                 &(uint64_t){party_lineage(sleeper->party)}, sizeof(uint64_t));
    /* A lock that a third thread happened to hold could have been taken first another time. */
    bool is_hooked_lock = note->detail == WAIT_MUTEX || note->detail == WAIT_RWLOCK;
    if ((!sleeper->blocked && !is_bystander) ||
        (waker != lead && is_hooked_lock && performance->by_thread))
        return;
    sleeper->woken_directly = waker == lead;
    sleeper->woke = waker == lead ? note : waker->woke;
    sleeper->woken_at = note->head.seq;
    if (!performance->first_wake && !is_bystander)
        performance->first_wake = sleeper->woke;
}

static void take_note(struct performance *performance, struct part *part,
                      const struct record_scheduler *note)
{
    if (note->event == SCHEDULER_JOINED && note->detail == ROLE_LEAD) {
        performance->lead = part;
    } else if (note->event == SCHEDULER_JOINED) {
        *map_place(&performance->by_lineage, &(uint64_t){party_lineage(part->party)},
                   sizeof(uint64_t)) = part;
        performance->last_other = part;
    } else if (note->event == SCHEDULER_BLOCKED && part == performance->lead && part->pause.point) {
        struct part *blocked = part_of(performance, note->peer);
        if (blocked)
            blocked->blocked = true;
    } else if (note->event == SCHEDULER_WOKE) {
        take_wake(performance, part, note);
    } else {
        performance->gave_up |= note->event == SCHEDULER_GO && note->detail == GO_TIMEOUT;
        take_hold(part, note);
    }
}

/* A thread that is created by one that the lead woke has waited for the lead as well. */
static void take_start(struct performance *performance, struct part *part,
                       const struct record_thread_start *start)
{
    struct part *parent = part_of(performance, start->parent);
    if (parent && parent != part && parent->woke && parent->woken_at <= start->parent_seq &&
        performance->by_thread) {
        part->woke = parent->woke;
        part->woken_at = start->head.seq;
    }
}

static void read_image(struct performance *performance)
{
    struct image *image = performance->image;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_head *head = image->records[i];
        struct part *part = part_of(performance, head->thread);
        if (!part)
            continue;
        struct access *access = head->type == RECORD_ACCESS ? image_access(image, head->seq) : NULL;
        if (access && bears_on_race(performance, access))
            VEC_PUSH(part->accesses, access);
        else if (head->type == RECORD_SCHEDULER)
            take_note(performance, part, (const void *)head);
        else if (head->type == RECORD_THREAD_START)
            take_start(performance, part, (const void *)head);
    }
    performance->variable = image_variable(image, performance->race->name);
    if (performance->race->kind == RACE_INHERIT || performance->race->kind == RACE_LEAK)
        children_find_inheritance(image);
}

/* How far the plan got in IMAGE. A wrapper script takes it up too, but gets nowhere. */
static int progress_in(const struct image *image)
{
    int progress = 0;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_scheduler *note = (const void *)image->records[i];
        if (note->head.type != RECORD_SCHEDULER)
            continue;
        int reached = note->event == SCHEDULER_HOLD && note->detail == HOLD_AT_POINT ? 2
                      : note->event == SCHEDULER_JOINED && note->detail == ROLE_LEAD ? 1
                                                                                     : 0;
        progress = reached > progress ? reached : progress;
    }
    return progress;
}

struct performance *performance_read(struct model *model, const struct race *race,
                                     const struct schedule *schedule, uint64_t patience)
{
    struct performance *performance = must_allocate(1, sizeof *performance);
    *performance = (struct performance){.race = race,
                                        .schedule = schedule,
                                        .patience = patience,
                                        .by_thread = schedule->casting != CAST_BY_TEST};
    int best = 0;
    VEC_EACH (image, model->images) {
        int progress = progress_in(*image);
        if (progress > best) {
            best = progress;
            performance->image = *image;
        }
    }
    if (performance->image)
        read_image(performance);
    return performance;
}

void performance_free(struct performance *performance)
{
    if (!performance)
        return;
    VEC_EACH (part, performance->all)
        VEC_FREE((*part)->accesses);
    VEC_FREE(performance->all);
    map_free(&performance->parts);
    map_free(&performance->by_lineage);
    arena_free(&performance->arena);
    free(performance);
}

bool performance_was_cast(const struct performance *performance)
{
    return performance->lead;
}

bool performance_gave_up(const struct performance *performance)
{
    return performance->gave_up;
}

bool performance_lead_ran_once(const struct performance *performance)
{
    for (size_t i = 0; performance->lead && i < performance->lead->accesses.count; i++) {
        if (traits_of_access(performance->lead->accesses.items[i]) & TRAIT_ONCE)
            return true;
    }
    return false;
}

/* As in a recording, one read just before its own write only looks at the old value. */
static const struct access *opening_write(const struct part *part)
{
    for (size_t i = 0; i < 2 && i < part->accesses.count; i++) {
        const struct access *access = part->accesses.items[i];
        if (access->kind != ACCESS_KIND_READ)
            return access->kind == ACCESS_KIND_WRITE ? access : NULL;
    }
    return NULL;
}

bool performance_lead_began_by_removing(const struct performance *performance)
{
    const struct access *write = performance->lead ? opening_write(performance->lead) : NULL;
    return write && write->value == VALUE_UNSET;
}

static bool conflict(const struct performance *performance, const struct access *a,
                     const struct access *b)
{
    bool both_write = a->kind == ACCESS_KIND_WRITE && b->kind == ACCESS_KIND_WRITE;
    if (a->kind != ACCESS_KIND_WRITE && b->kind != ACCESS_KIND_WRITE)
        return false;
    if (performance->race->kind == RACE_INHERIT)
        return a->kind == ACCESS_KIND_CHILD || b->kind == ACCESS_KIND_CHILD;
    if (performance->race->kind == RACE_MEMORY)
        return !both_write || performance->image->record->libc == LIBC_MUSL;
    return !both_write || a->value != b->value;
}

static bool falls_in_pause(const struct performance *performance, const struct pause *pause,
                           const struct access *access)
{
    uint32_t until =
        performance->race->kind == RACE_MEMORY ? pause->inside_until : pause->adjacent_until;
    return pause->point && access->seq > pause->from && access->seq < until &&
           conflict(performance, pause->point, access);
}

/* What a Once set is meant for all, also when it is put back later. */
static bool is_set_up(const struct part *user, const struct access *change)
{
    VEC_EACH (access, user->accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE && (*access)->value == change->value &&
            traits_of_access(*access) & TRAIT_ONCE)
            return true;
    }
    return false;
}

/* Whether ACCESS comes between USER's change of the variable and the end of its use. */
static bool falls_in_use(const struct performance *performance, const struct part *user,
                         const struct access *access)
{
    if (performance->by_thread || performance->race->kind == RACE_MEMORY || !performance->variable)
        return false;
    const struct access *change = NULL;
    size_t next = 0;
    for (; next < user->accesses.count && user->accesses.items[next]->seq < access->seq; next++)
        change = user->accesses.items[next]->kind == ACCESS_KIND_WRITE ? user->accesses.items[next]
                                                                       : change;
    if (!change || next == user->accesses.count || !conflict(performance, change, access) ||
        change->value == pairs_initial_value(&performance->variable->accesses) ||
        is_set_up(user, change))
        return false;
    if (access->kind == ACCESS_KIND_WRITE)
        return user->accesses.items[next]->kind != ACCESS_KIND_WRITE;
    for (; next < user->accesses.count; next++) {
        if (user->accesses.items[next]->kind == ACCESS_KIND_WRITE)
            return access->kind == ACCESS_KIND_CHILD || access->value == change->value;
    }
    return false;
}

/* START ran while the variable was changed. */
static struct outcome outcome_of_child(const struct performance *performance,
                                       const struct access *start)
{
    if (performance->race->kind == RACE_MEMORY)
        return (struct outcome){.kind = OUTCOME_CONFIRMED};
    bool searches =
        access_flags(start) & ACCESS_SEARCHES_PATH && strcmp(performance->race->name, "PATH") == 0;
    if (!searches && children_overrides(children_final_start(start), performance->race->name))
        return (struct outcome){
            .kind = OUTCOME_GUARDED, .guard = "the child's own environment", .is_one_way = true};
    for (size_t i = 0; performance->variable && i < performance->variable->inherited.count; i++) {
        const struct access *copy = performance->variable->inherited.items[i];
        if (copy->original == start)
            return (struct outcome){.kind = copy->inherited_in_doubt ? OUTCOME_UNSEEN
                                                                     : OUTCOME_CONFIRMED};
    }
    return (struct outcome){.kind = OUTCOME_OTHER_ABSENT};
}

static void keep_worse(const struct performance *performance, struct outcome *worst,
                       const struct access *access)
{
    struct outcome outcome = access->kind == ACCESS_KIND_CHILD
                                 ? outcome_of_child(performance, access)
                                 : (struct outcome){.kind = OUTCOME_CONFIRMED};
    bool hides_doubt = outcome.kind == OUTCOME_GUARDED && worst->kind == OUTCOME_UNSEEN;
    bool adds_doubt = outcome.kind == OUTCOME_UNSEEN && worst->kind == OUTCOME_GUARDED;
    if ((outcome.kind > worst->kind && !hides_doubt) || adds_doubt)
        *worst = outcome;
}

static struct outcome outcome_of_leak(const struct performance *performance,
                                      const struct part *other)
{
    const struct access *last = NULL;
    VEC_EACH (access, performance->lead->accesses)
        last = (*access)->kind == ACCESS_KIND_WRITE ? *access : last;
    struct outcome outcome = {.kind = last ? OUTCOME_OTHER_ABSENT : OUTCOME_LEAD_ABSENT};
    for (size_t i = 0; last && other && i < other->accesses.count; i++) {
        const struct access *access = other->accesses.items[i];
        if (!performance->variable || access->seq < last->seq ||
            last->value == pairs_initial_value(&performance->variable->accesses))
            break;
        bool resets = access->kind == ACCESS_KIND_WRITE || (i == 0 && opening_write(other));
        if (resets && outcome.kind == OUTCOME_OTHER_ABSENT)
            return outcome_own_reset;
        if (access->kind == ACCESS_KIND_WRITE)
            break;
        if (access->kind == ACCESS_KIND_CHILD || access->value == last->value)
            keep_worse(performance, &outcome, access);
    }
    return outcome;
}

/* FIRST is the other's first conflicting access after the pause, or NULL. */
static struct outcome outcome_of_waiting(const struct performance *performance,
                                         const struct part *other, const struct access *first)
{
    const struct pause *pause = &performance->lead->pause;
    bool cut_off = performance->schedule->flags & PLAN_STOP_EARLY && other->blocked && !first;
    const struct record_scheduler *wake = cut_off ? performance->first_wake : other->woke;
    if (wake && (cut_off || (first && other->woken_at < first->seq))) {
        struct outcome guarded = guards_describe(performance->image, wake, pause->point);
        guarded.is_one_way &= other->woken_directly;
        return guarded;
    }
    if (!first || !pause->release)
        return (struct outcome){.kind = OUTCOME_OTHER_ABSENT};
    uint64_t released = pause->release->head.time, accessed = first->record->head.time;
    bool stuck =
        pause->release->detail == GO_TIMEOUT && accessed < released + performance->patience / 2;
    return (struct outcome){.kind = stuck ? OUTCOME_STUCK : OUTCOME_UNEXPLAINED};
}

struct outcome performance_outcome(struct performance *performance, const struct party *party)
{
    const struct part *lead = performance->lead;
    const struct part *other = performance->schedule->casting == CAST_BY_ARRIVAL
                                   ? performance->last_other
                                   : map_get(&performance->by_lineage,
                                             &(uint64_t){party_lineage(party)}, sizeof(uint64_t));
    if (lead && performance->schedule->steps[0].point == POINT_END)
        return outcome_of_leak(performance, other);
    if (!lead || !lead->pause.point)
        return (struct outcome){.kind = OUTCOME_LEAD_ABSENT};
    struct outcome met = {.kind = OUTCOME_OTHER_ABSENT};
    if (!other)
        return met;

    const struct access *first = NULL;
    VEC_EACH (access, other->accesses) {
        if (falls_in_pause(performance, &lead->pause, *access) ||
            falls_in_use(performance, lead, *access))
            keep_worse(performance, &met,
                       lead->pause.point->kind == ACCESS_KIND_CHILD ? lead->pause.point : *access);
        if (!first && (*access)->seq > lead->pause.from &&
            conflict(performance, lead->pause.point, *access))
            first = *access;
    }
    VEC_EACH (access, lead->accesses) {
        if (other->pause.point && (falls_in_pause(performance, &other->pause, *access) ||
                                   falls_in_use(performance, other, *access)))
            keep_worse(performance, &met, *access);
    }
    return met.kind != OUTCOME_OTHER_ABSENT ? met : outcome_of_waiting(performance, other, first);
}
