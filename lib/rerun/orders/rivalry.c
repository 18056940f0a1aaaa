#include "rerun/orders/rivalry.h"

#include "analysis/model/children.h"
#include "analysis/model/names.h"

enum {
    MOST_RIVALRIES = 400000,
    VALUES_PER_SAMPLE = 2,
    FIRST_ITERATIONS =
        4 /* of a loop; with its last, they stand for all while its lock is seen held */
};

/* What one use needs for being compared with many others. */
struct summary {
    const struct use *use;
    touch_list samples; /* enough touches to stand for all in judging a pair */
    site_list sites;    /* outside its windows, or opening one */
    bool has_window;
};

bool rivalry_counts(enum race_kind kind, const struct touch *touch)
{
    enum access_kind own = touch->access->kind;
    if (touch_is_set_up(touch) || touch->doubt == DOUBT_CACHED)
        return false;
    return own == ACCESS_KIND_WRITE ||
           own == (kind == RACE_INHERIT ? ACCESS_KIND_CHILD : ACCESS_KIND_READ);
}

uint64_t use_value_after(const struct use *use, uint32_t seq)
{
    uint64_t value = use->history->resting;
    for (size_t i = 0; i < use->touches.count && use->touches.items[i]->access->seq <= seq; i++) {
        if (touch_changes(use->touches.items[i]))
            value = use->touches.items[i]->access->value;
    }
    return value;
}

const struct touch *use_counterpart(const struct use *recorded, const struct touch *seen)
{
    const struct touch *alike = NULL;
    uint64_t signature = access_signature(seen->access);
    VEC_EACH (touch, recorded->touches) {
        if ((*touch)->access->kind != seen->access->kind)
            continue;
        if (access_signature((*touch)->access) == signature)
            return *touch;
        alike = alike ? alike : *touch;
    }
    return alike;
}

static void add_sample(struct locksets *locksets, touch_list *samples, struct touch *touch)
{
    size_t alike = 0;
    VEC_EACH (each, *samples) {
        const struct touch *known = *each;
        if (known->access->kind != touch->access->kind || known->doubt != touch->doubt ||
            known->is_unlikely != touch->is_unlikely || known->closes != touch->closes ||
            lockset_of(locksets, known->access) != lockset_of(locksets, touch->access))
            continue;
        if (touch_value(known, false) == touch_value(touch, false) || ++alike == VALUES_PER_SAMPLE)
            return;
    }
    VEC_PUSH(*samples, touch);
}

/* The calls that one line makes under one set of locks. */
struct loop {
    size_t listed;
    size_t last; /* in the list of sites */
};

static void add_site(site_list *sites, struct loop *loop, struct site site, size_t iterations)
{
    if (loop->listed++ > iterations)
        sites->items[loop->last].touch = NULL;
    loop->last = sites->count;
    VEC_PUSH(*sites, site);
}

static struct summary summarise(struct locksets *locksets, const struct use *use, size_t iterations)
{
    struct summary summary = {.use = use};
    struct map loops = {0};
    uint64_t resting = use->history->resting, own = resting;
    uint32_t position = 0;
    size_t kept = 0;
    VEC_EACH (each, use->touches) {
        struct touch *touch = *each;
        const struct access *access = touch->access;
        if (touch_is_own(touch) || touch->doubt == DOUBT_WORKER)
            add_sample(locksets, &summary.samples, touch);
        if (!touch_is_own(touch))
            continue;
        bool in_window = own != resting;
        own = touch_changes(touch) ? access->value : own;
        summary.has_window |= own != resting;
        position += access->calls;
        if (in_window || touch->is_unlikely)
            continue;
        uint64_t key[] = {access_signature(access), (uintptr_t)lockset_of(locksets, access),
                          own != resting};
        void **loop = map_place(&loops, key, sizeof key);
        *loop = *loop ? *loop : arena_allocate(&loops.entries, 1, sizeof(struct loop));
        /* Not every call on the folder or the umask is counted, so only the first can be found
         * again. */
        uint32_t calls = resource_is_variable(touch->name) ? access->calls : 1;
        for (uint32_t call = 0; call < calls; call++) {
            call = call < iterations ? call : calls - 1;
            add_site(&summary.sites, *loop,
                     (struct site){touch, call, position - access->calls + call}, iterations);
        }
    }
    VEC_EACH (site, summary.sites) {
        if (site->touch)
            summary.sites.items[kept++] = *site;
    }
    summary.sites.count = kept;
    map_free(&loops);
    return summary;
}

static void summary_free(struct summary *summary)
{
    VEC_FREE(summary->samples);
    VEC_FREE(summary->sites);
}

static int badness(struct pair_status status, const struct touch *other)
{
    return 8 * (int)status.state + 4 * !touch_is_possible(other) + 2 * !other->is_unlikely +
           (other->access->kind != ACCESS_KIND_WRITE);
}

/* Under a lock that both hold, an overlap of values is of no account, but its lock must be known.
 */
static void judge(const struct pairing *pairing, struct rivalry *rivalry,
                  const struct summary *writer, const struct summary *other)
{
    VEC_EACH (write, writer->samples) {
        if (!touch_changes(*write))
            continue;
        VEC_EACH (touch, other->samples) {
            bool bears = rivalry->kind == RACE_INHERIT
                             ? (*touch)->access->kind == ACCESS_KIND_CHILD
                             : (*touch)->access->kind != ACCESS_KIND_CHILD;
            struct pair_status status =
                bears ? pairs_judge(pairing, *write, *touch, false) : (struct pair_status){0};
            if (status.state == PAIR_CLEAR)
                continue;
            rivalry->is_possible &= touch_is_possible(*touch);
            rivalry->is_unlikely &= (*touch)->is_unlikely;
            if (rivalry->witness.write &&
                badness(status, *touch) <= badness(rivalry->status, rivalry->witness.other))
                continue;
            rivalry->status = status;
            rivalry->witness = (struct witness){*write, *touch, false};
        }
    }
}

static bool is_unguarded(const struct pairing *pairing, const struct touch *touch,
                         const struct summary *other)
{
    VEC_EACH (write, other->samples) {
        if (touch_changes(*write) &&
            pairs_judge(pairing, *write, touch, false).state >= PAIR_DOUBTFUL)
            return true;
    }
    return false;
}

static void find_needs(const struct pairing *pairing, struct rivalry *rivalry, struct side *side,
                       const struct summary *own, const struct summary *other)
{
    bool is_child_side = rivalry->kind == RACE_INHERIT && side == &rivalry->sides[1];
    side->use = own->use;
    side->has_window = own->has_window && !is_child_side;
    VEC_EACH (site, own->sites) {
        const struct touch *touch = site->touch;
        bool opens = touch_changes(touch) && touch->access->value != rivalry->history->resting;
        bool is_child = touch->access->kind == ACCESS_KIND_CHILD;
        bool is_exposed = rivalry->kind == RACE_INHERIT ? is_child_side && is_child : !is_child;
        if (opens ? side->has_window
                  : is_exposed && other->has_window &&
                        (side->has_every_turn || is_unguarded(pairing, touch, other)))
            VEC_PUSH(side->needs, *site);
    }
}

void rivalry_try_every_turn(struct settler *settler, struct rivalry *rivalry, int which,
                            uint32_t uncounted)
{
    struct side *side = &rivalry->sides[which];
    if (side->has_every_turn)
        return;
    struct pairing pairing = races_pairing(settler->races, false);
    struct summary own = summarise(pairing.locksets, side->use, SIZE_MAX);
    struct summary other = summarise(pairing.locksets, rivalry->sides[1 - which].use, 0);
    size_t sampled = side->needs.count;
    side->needs.count = 0;
    side->has_every_turn = true;
    find_needs(&pairing, rivalry, side, &own, &other);
    for (; uncounted && side->needs.count && !touch_changes(VEC_LAST(side->needs).touch);
         uncounted--) {
        struct site last = VEC_LAST(side->needs);
        VEC_PUSH(side->needs, (struct site){last.touch, last.repeat + 1, last.position + 1});
    }
    side->next = side->needs.count > sampled ? 0 : side->next;
    summary_free(&own);
    summary_free(&other);
}

struct finder {
    struct settler *settler;
    struct pairing pairing;
    rivalry_list all;
    struct map unlikely; /* by writer, resource and program */
};

/* A child that was not seen to read the variable most likely does not, so one of each is tried. */
static bool is_needless(struct finder *finder, const struct rivalry *rivalry,
                        const struct use *writer)
{
    if (!rivalry->is_unlikely)
        return false;
    uint64_t key[] = {(uintptr_t)writer,
                      hash_text(children_program(rivalry->witness.other->access))};
    void **known = map_place(&finder->unlikely, key, sizeof key);
    bool is_known = *known || rivalry->status.state == PAIR_GUARDED;
    *known = is_known ? *known : finder;
    return is_known;
}

static void add_rivalry(struct finder *finder, enum race_kind kind, const struct summary *writer,
                        const struct summary *other)
{
    struct settler *settler = finder->settler;
    const struct history *history = writer->use->history;
    struct rivalry found = {
        .history = history, .kind = kind, .is_possible = true, .is_unlikely = true};
    judge(&finder->pairing, &found, writer, other);
    if (kind == RACE_VALUE)
        judge(&finder->pairing, &found, other, writer);
    if (!found.witness.write || is_needless(finder, &found, writer->use))
        return;
    found.verdict = settler_verdict(settler, kind, history);
    if (finder->all.count == MOST_RIVALRIES) {
        found.verdict->unfinished = true;
        verdict_leave_open(found.verdict, found.witness, DOUBT_LIMIT,
                           "there are too many pairs of tests to try them all");
        return;
    }
    struct rivalry *rivalry = arena_copy(&settler->arena, &found, 1, sizeof found);
    find_needs(&finder->pairing, rivalry, &rivalry->sides[0], writer, other);
    find_needs(&finder->pairing, rivalry, &rivalry->sides[1], other, writer);
    VEC_PUSH(finder->all, rivalry);
}

static void add_rivalries(struct finder *finder, const struct history *history)
{
    size_t count = history->uses.count;
    struct summary *all = must_allocate(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = summarise(finder->pairing.locksets, history->uses.items[i], FIRST_ITERATIONS);
    for (size_t writer = 0; writer < count; writer++) {
        for (size_t other = 0; all[writer].has_window && other < count; other++) {
            if (other == writer ||
                !settler_wants_tests(finder->settler, all[writer].use->test, all[other].use->test))
                continue;
            if (!all[other].has_window || writer < other)
                add_rivalry(finder, RACE_VALUE, &all[writer], &all[other]);
            add_rivalry(finder, RACE_INHERIT, &all[writer], &all[other]);
        }
    }
    for (size_t i = 0; i < count; i++)
        summary_free(&all[i]);
    free(all);
}

rivalry_list rivalries_find(struct settler *settler)
{
    struct finder finder = {.settler = settler, .pairing = races_pairing(settler->races, false)};
    VEC_EACH (history, settler->races->histories.all) {
        if (settler_wants_history(settler, *history))
            add_rivalries(&finder, *history);
    }
    map_free(&finder.unlikely);
    return finder.all;
}

void rivalries_reveal(struct settler *settler, rivalry_list *rivalries,
                      const struct history *history, const struct touch *seen)
{
    struct use *use = NULL;
    VEC_EACH (writer, history->uses) {
        const struct touch *change = NULL;
        VEC_EACH (touch, (*writer)->touches) {
            if (!change && touch_changes(*touch) && (*touch)->access->value != history->resting)
                change = *touch;
        }
        struct touch *read = change && !use ? touch_as_seen(change, seen) : NULL;
        if (read) {
            read->expected[false] = history->resting;
            struct use fresh = {.test = read->test, .history = history, .dependence = read};
            fresh.touches =
                (touch_list){arena_copy(&settler->arena, &read, 1, sizeof(struct touch *)), 1, 1};
            use = arena_copy(&settler->arena, &fresh, 1, sizeof fresh);
        }
        if (!change || !use)
            continue;
        /* Nothing is held against it until a rerun shows the two meeting. */
        struct rivalry rivalry = {.history = history,
                                  .kind = RACE_VALUE,
                                  .verdict = settler_verdict(settler, RACE_VALUE, history),
                                  .sides = {{.use = *writer, .has_window = true}, {.use = use}},
                                  .status = {PAIR_RACING, DOUBT_NONE, NULL},
                                  .witness = {change, use->dependence, false},
                                  .state = RIVALRY_ABSENT};
        VEC_PUSH(*rivalries, arena_copy(&settler->arena, &rivalry, 1, sizeof rivalry));
    }
}

/* What keeps it from being a finding, as far as the recording goes. */
static enum doubt recorded_doubt(const struct rivalry *rivalry)
{
    return rivalry->status.state == PAIR_GUARDED ? DOUBT_LOCK_SPAN : rivalry->status.doubt;
}

static void conclude(struct settler *settler, const struct rivalry *rivalry)
{
    struct verdict *verdict = rivalry->verdict;
    const struct side *sides = rivalry->sides;
    const struct lock *lock = rivalry->status.lock;
    bool is_silent = rivalry->is_unlikely ||
                     (rivalry->status.state == PAIR_GUARDED && settler->stop == RUN_IMPOSSIBLE);
    if (rivalry->state == RIVALRY_APART)
        verdict_note_guard(verdict, rivalry->guard       ? rivalry->guard
                                    : lock && lock->name ? names_lock(settler->image, lock->name)
                                                         : "a lock");
    else if (rivalry->state == RIVALRY_OPEN && !is_silent)
        settler_leave_untried(settler, verdict, rivalry->witness, recorded_doubt(rivalry));
    else if (rivalry->reason && !is_silent)
        verdict_leave_open(verdict, rivalry->witness,
                           rivalry->doubt ? rivalry->doubt : recorded_doubt(rivalry),
                           rivalry->reason);
    else if (rivalry->state == RIVALRY_ABSENT && rivalry->is_possible)
        verdict->met_possibly = true;
    else if (rivalry->state == RIVALRY_MET && !sides[0].was_shown && !sides[1].was_shown)
        verdict_leave_open(verdict, rivalry->witness, recorded_doubt(rivalry),
                           "one test got in beside the other, but could not be shown its value");
}

void rivalries_conclude(struct settler *settler, const rivalry_list *rivalries)
{
    struct map involved = {0}, listed = {0};
    VEC_EACH (rivalry, *rivalries) {
        conclude(settler, *rivalry);
        for (int side = 0; side < 2 && (*rivalry)->state != RIVALRY_APART; side++)
            *map_place(&involved,
                       (const void *[]){(*rivalry)->verdict, (*rivalry)->sides[side].use},
                       2 * sizeof(void *)) = &involved;
    }
    VEC_EACH (rivalry, *rivalries) {
        for (int side = 0; side < 2; side++) {
            const void *key[] = {(*rivalry)->verdict, (*rivalry)->sides[side].use};
            void **is_listed = map_place(&listed, key, sizeof key);
            if (!*is_listed && !map_get(&involved, key, sizeof key))
                VEC_PUSH((*rivalry)->verdict->cleared, (*rivalry)->sides[side].use->test);
            *is_listed = &listed;
        }
    }
    map_free(&involved);
    map_free(&listed);
}

void rivalries_free(rivalry_list *rivalries)
{
    VEC_EACH (rivalry, *rivalries) {
        VEC_FREE((*rivalry)->sides[0].needs);
        VEC_FREE((*rivalry)->sides[1].needs);
    }
    VEC_FREE(*rivalries);
}
