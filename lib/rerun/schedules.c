#include "rerun/schedules.h"

#include <stdio.h>

#include "analysis/hosts/rust_frames.h"

enum {
    MOST_MOVES = 12,
    MOST_HARMFUL = 8
};

/* One call that a party makes on the variable. */
struct move {
    struct access *access;
    uint32_t call;
};

struct script {
    size_t count;
    struct move moves[MOST_MOVES];
};

struct candidate {
    struct schedule schedule;
    int merit;
    size_t order;
};

static enum point point_of(const struct race *race, const struct access *access)
{
    if (access->kind != ACCESS_KIND_WRITE)
        return access->kind == ACCESS_KIND_READ ? POINT_READ : POINT_CHILD;
    return race->kind == RACE_MEMORY ? POINT_MOVE : POINT_WRITE;
}

/* As the library counts them. */
static bool counts_for(const struct race *race, const struct access *access, enum point point)
{
    if (point == POINT_MOVE)
        return races_write_moves(access);
    if (point == POINT_CHILD)
        return access->record->op == OP_SPAWN;
    return point_of(race, access) == point;
}

static struct plan_step step_to(const struct race *race, enum role role,
                                const struct access *target, uint32_t call, bool by_thread)
{
    enum point point = point_of(race, target);
    const struct variable *variable = image_variable(race->image, race->name);
    bool by_name = variable && (point == POINT_READ || point == POINT_WRITE);
    const access_list *accesses = by_name ? &variable->accesses : &race->image->accesses;
    uint32_t ordinal = call + 1;
    const struct party *party = access_party(target, by_thread);
    bool runs_once = role == ROLE_LEAD && party->takes_over_once && by_name;
    VEC_EACH (access, *accesses) {
        if ((*access)->seq >= target->seq)
            break;
        if (counts_for(race, *access, point) &&
            (access_party(*access, by_thread) == party ||
             (runs_once && traits_of_access(*access) & TRAIT_ONCE)))
            ordinal += (*access)->calls;
    }
    return (struct plan_step){role, point, ordinal};
}

struct schedule schedule_pausing(const struct race *race, const struct access *point, uint32_t call,
                                 bool by_thread)
{
    struct schedule schedule = {
        .casting = by_thread ? CAST_BY_LINEAGE : CAST_BY_TEST,
        .lead = access_party(point, by_thread),
        .steps = {step_to(race, ROLE_LEAD, point, call, by_thread), {ROLE_OTHER, POINT_END, 0}},
        .step_count = 2};
    /* A leak needs no pause, only an order; but a Once shows only when its runner is paused. */
    if (race->kind == RACE_LEAK && point->kind == ACCESS_KIND_WRITE &&
        !(traits_of_access(point->original) & TRAIT_ONCE))
        schedule.steps[0] = (struct plan_step){ROLE_LEAD, POINT_END, 0};
    return schedule;
}

struct schedule schedule_by_arrival(const struct race *race, const struct access *lead,
                                    const struct access *other)
{
    return (struct schedule){
        .casting = CAST_BY_ARRIVAL,
        .lead = access_party(lead, true),
        .others = {access_party(other, true)},
        .other_count = 1,
        .steps = {{ROLE_LEAD, point_of(race, lead), 1}, {ROLE_OTHER, point_of(race, other), 1}},
        .step_count = 2};
}

static struct script script_of(const struct race *race, const struct party *party, bool by_thread)
{
    access_list accesses = {0};
    const access_list *lists[] = {&race->variable->accesses, &race->variable->inherited};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VEC_EACH (access, *lists[i]) {
            if (access_party(*access, by_thread) == party && (*access)->seq > race->image->threaded)
                VEC_PUSH(accesses, *access);
        }
    }
    VEC_SORT(accesses, compare_accesses);
    struct script script = {0};
    VEC_EACH (access, accesses) {
        for (uint32_t call = 0; call < 2 && call < (*access)->calls && script.count < MOST_MOVES;
             call++)
            script.moves[script.count++] = (struct move){*access, call};
    }
    VEC_FREE(accesses);
    return script;
}

/* The state of a pretended run. */
struct trial {
    uint64_t value;
    int harm;
};

static void play(struct trial *trial, const struct script *script, size_t from, size_t to,
                 uint64_t *saved)
{
    for (size_t i = from; i < to; i++) {
        const struct access *access = script->moves[i].access;
        bool saves =
            i == 0 && script->count > 1 && script->moves[1].access->kind == ACCESS_KIND_WRITE;
        if (access->kind != ACCESS_KIND_WRITE && saves)
            *saved = trial->value;
        else if (access->kind != ACCESS_KIND_WRITE)
            trial->harm += trial->value != access->expected;
        else if (i + 1 == script->count && *saved != VALUE_PENDING &&
                 access->value == script->moves[0].access->value)
            trial->value = *saved;
        else
            trial->value = access->value;
    }
}

/* Whether OTHER would block, before its move UNTIL, on a lock that LEAD keeps past its move AT. */
static bool is_shut_out(const struct script *lead, size_t at, const struct script *other,
                        size_t until, bool by_thread)
{
    const struct lockset *held = lockset_of(lead->moves[at].access);
    const struct lockset *kept = lockset_of(lead->moves[at + 1 < lead->count ? at + 1 : at].access);
    for (size_t i = 0; i < until; i++) {
        const struct lockset *wanted = lockset_of(other->moves[i].access);
        if (locksets_exclude(held, wanted, false, by_thread).exclusion == EXCLUDES &&
            locksets_exclude(kept, wanted, false, by_thread).exclusion == EXCLUDES)
            return true;
    }
    return false;
}

/* LEAD's moves up to AT, OTHER's first UNTIL, then the rest of each. */
static int merit_of(const struct race *race, const struct script *lead, size_t at,
                    const struct script *other, size_t until, bool by_thread)
{
    struct trial trial = {.value = pairs_initial_value(&race->variable->accesses)};
    uint64_t saved[2] = {VALUE_PENDING, VALUE_PENDING};
    play(&trial, lead, 0, at + 1, &saved[0]);
    play(&trial, other, 0, until, &saved[1]);
    play(&trial, lead, at + 1, lead->count, &saved[0]);
    play(&trial, other, until, other->count, &saved[1]);
    if (!trial.harm)
        return 0;
    return 1 + 4 * !is_shut_out(lead, at, other, until, by_thread) + 2 * (until == other->count) +
           (lead->moves[at].access->kind == ACCESS_KIND_WRITE);
}

typedef VEC(struct candidate) candidate_list;

static void add_candidates(const struct race *race, const struct script *lead,
                           const struct script *other, bool by_thread, candidate_list *candidates)
{
    for (size_t at = 0; at < lead->count && other->count; at++) {
        for (size_t until = other->count; until > 0; until--) {
            const struct move *last = &other->moves[until - 1];
            bool whole = until == other->count;
            if (!whole && (last->access->kind != ACCESS_KIND_WRITE || at + 1 == lead->count))
                continue;
            int merit = merit_of(race, lead, at, other, until, by_thread);
            if (!merit)
                continue;
            struct schedule schedule =
                schedule_pausing(race, lead->moves[at].access, lead->moves[at].call, by_thread);
            schedule.others[schedule.other_count++] = access_party(last->access, by_thread);
            if (!whole) {
                schedule.steps[1] = step_to(race, ROLE_OTHER, last->access, last->call, by_thread);
                schedule.steps[schedule.step_count++] = (struct plan_step){ROLE_LEAD, POINT_END, 0};
            }
            VEC_PUSH(*candidates, (struct candidate){schedule, merit, candidates->count});
        }
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->merit != b->merit ? COMPARE(b->merit, a->merit) : COMPARE(a->order, b->order);
}

static void add_distinct(schedule_list *schedules, const struct schedule *schedule)
{
    VEC_EACH (known, *schedules) {
        if (known->lead == schedule->lead && known->other_count == schedule->other_count &&
            known->others[0] == schedule->others[0] && known->flags == schedule->flags &&
            known->step_count == schedule->step_count &&
            memcmp(known->steps, schedule->steps, sizeof known->steps) == 0)
            return;
    }
    VEC_PUSH(*schedules, *schedule);
}

/* READ's thread goes first, to the brink of it: on the way it may need the writer's lock. */
static struct schedule schedule_from_brink(const struct race *race, const struct access *write,
                                           const struct access *read)
{
    struct party *reader = access_party(read, true);
    uint32_t ordinal = 1;
    VEC_EACH (access, race->variable->accesses) {
        if ((*access)->seq < read->seq && access_party(*access, true) == reader)
            ordinal += (*access)->calls;
    }
    return (struct schedule){.casting = CAST_BY_LINEAGE,
                             .lead = access_party(write, true),
                             .others = {reader},
                             .other_count = 1,
                             .steps = {{ROLE_OTHER, POINT_ARRIVAL, ordinal},
                                       step_to(race, ROLE_LEAD, write, 0, true),
                                       {ROLE_OTHER, POINT_END, 0}},
                             .step_count = 3};
}

void schedules_harmful(const struct race *race, struct access *one, struct access *other,
                       bool by_thread, schedule_list *schedules)
{
    candidate_list candidates = {0};
    if (race->kind == RACE_VALUE || race->kind == RACE_INHERIT) {
        struct script a = script_of(race, access_party(one, by_thread), by_thread);
        struct script b = script_of(race, access_party(other, by_thread), by_thread);
        add_candidates(race, &a, &b, by_thread, &candidates);
        add_candidates(race, &b, &a, by_thread, &candidates);
        VEC_SORT(candidates, compare_candidates);
    }
    for (size_t i = 0; i < candidates.count && i < MOST_HARMFUL; i++)
        add_distinct(schedules, &candidates.items[i].schedule);
    VEC_FREE(candidates);

    /* A party may also fail because it needs the other's write to come first. */
    struct access *ends[] = {one->kind == ACCESS_KIND_WRITE ? one : other,
                             one->kind == ACCESS_KIND_WRITE ? other : one};
    for (size_t i = 0; i < (race->kind == RACE_LEAK ? 1 : COUNT_OF(ends)); i++) {
        struct schedule schedule = schedule_pausing(race, ends[i], 0, by_thread);
        schedule.others[schedule.other_count++] = access_party(ends[1 - i], by_thread);
        add_distinct(schedules, &schedule);
        /* One that holds Rust's lock at its access cannot be kept waiting there. */
        if (!by_thread || lockset_has_std_lock(ends[1 - i]))
            continue;
        /* Ahead of the late gate, which leaves this order to chance. */
        if (race->kind == RACE_VALUE && ends[1 - i]->kind == ACCESS_KIND_READ) {
            struct schedule from_brink = schedule_from_brink(race, ends[i], ends[1 - i]);
            add_distinct(schedules, &from_brink);
        }
        /* The lead may need something from the other first, through a pipe or a flag. */
        schedule.flags = PLAN_LATE_GATE;
        add_distinct(schedules, &schedule);
    }
}

bool schedule_only_reads(const struct race *race, const struct party *party)
{
    VEC_EACH (access, race->variable->accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE && (*access)->test == party)
            return false;
    }
    return true;
}

bool schedule_for_replay(const struct race *race, struct schedule *schedule)
{
    if (race->ruling && race->ruling->schedule) {
        *schedule = *race->ruling->schedule;
        return true;
    }
    matchup_list matchups = matchups_of(race);
    if (!matchups.count)
        return false;
    const struct matchup *matchup = &matchups.items[0];
    schedule_list harmful = {0};
    schedules_harmful(race, matchup->point, matchup->others.items[0], matchup->by_thread, &harmful);
    *schedule = harmful.items[0];

    /* No rerun has shown which of a writer's readers would fail, so it faces them all. */
    bool faces_readers = race->kind != RACE_MEMORY && !matchup->by_thread &&
                         schedule->step_count == 2 && schedule->lead == matchup->point->test &&
                         schedule_only_reads(race, schedule->others[0]);
    for (size_t i = 1; faces_readers && i < matchup->others.count; i++) {
        struct party *party = access_party(matchup->others.items[i], false);
        if (schedule->other_count < COUNT_OF(schedule->others) && schedule_only_reads(race, party))
            schedule->others[schedule->other_count++] = party;
    }
    VEC_FREE(harmful);
    matchups_free(&matchups);
    return true;
}

static uint64_t recorded_time(const struct party *party)
{
    const struct thread *head = party->head;
    const struct image *image = head->image;
    uint64_t start = head->start ? head->start->head.time : image->record->head.time;
    uint64_t end = head->end ? head->end->time : image->records[image->record_count - 1]->time;
    return end > start ? end - start : 0;
}

uint64_t schedule_recorded_time(const struct schedule *schedule)
{
    uint64_t total = recorded_time(schedule->lead);
    for (size_t i = 0; i < schedule->other_count; i++)
        total += recorded_time(schedule->others[i]);
    /* A thread's partner may not even start until the program is well under way. */
    const struct image *image = schedule->lead->head->image;
    if (!image_is_libtest(image))
        total += recorded_time(&image_thread(image, 1)->self);
    else if (schedule->lead->head->test)
        total += schedule->lead->is_test ? 0 : recorded_time(schedule->lead->head->test);
    return total;
}

static bool is_in_pool_with(const struct thread *one, const struct thread *other)
{
    const struct record_thread_start *a = one->start, *b = other->start;
    return a && b && one->parent == other->parent && a->routine == b->routine &&
           a->frame_count == b->frame_count &&
           memcmp(start_frames(a), start_frames(b), a->frame_count * sizeof(uint64_t)) == 0;
}

struct party *party_stand_in(struct party *party, size_t turn)
{
    const struct thread *head = party->head;
    if (!turn || party != &head->self || !(head->image->host & HOST_RUST) ||
        (head->test && head->test->head == head))
        return party;
    party_list pool = {0};
    size_t own = 0;
    VEC_EACH (thread, head->image->threads) {
        if (*thread == head)
            own = pool.count;
        if (is_in_pool_with(head, *thread))
            VEC_PUSH(pool, &(*thread)->self);
    }
    struct party *chosen = pool.count ? pool.items[(own + turn) % pool.count] : party;
    VEC_FREE(pool);
    return chosen;
}

uint64_t party_lineage(const struct party *party)
{
    const struct thread *head = party->head;
    if (image_is_libtest(head->image) && head->test && head->test->head == head)
        return hash_text(head->test->name);
    return head->start ? head->start->lineage : MAIN_LINEAGE;
}

struct plan *schedule_to_plan(const struct schedule *schedule, const char *variable,
                              uint64_t patience, size_t *size)
{
    const struct image *image = schedule->lead->head->image;
    *size = sizeof(struct plan) + (schedule->other_count + 1) * sizeof(struct plan_party);
    struct plan *plan = must_allocate(1, *size);
    plan->magic = PLAN_MAGIC;
    plan->patience = patience;
    plan->flags = schedule->flags;
    plan->casting = schedule->casting;
    plan->step_count = (uint32_t)schedule->step_count;
    plan->party_count = (uint32_t)schedule->other_count + 1;
    memcpy(plan->steps, schedule->steps, sizeof plan->steps);
    snprintf(plan->variable, sizeof plan->variable, "%s", variable);
    snprintf(plan->program, sizeof plan->program, "%s", path_base(image->executable));
    for (size_t i = 0; i < plan->party_count; i++) {
        const struct party *party = i ? schedule->others[i - 1] : schedule->lead;
        const struct party *test = image_is_libtest(image) ? party->head->test : NULL;
        plan->parties[i].lineage = party_lineage(party);
        plan->parties[i].role = i ? ROLE_OTHER : ROLE_LEAD;
        snprintf(plan->parties[i].test, sizeof plan->parties[i].test, "%s", test ? test->name : "");
    }
    return plan;
}
