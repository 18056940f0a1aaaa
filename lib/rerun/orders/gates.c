#include "rerun/orders/gates.h"

#include "analysis/model/names.h"
#include "rerun/experiment.h"
#include "rerun/guard_name.h"

enum {
    FEWEST_IN_QUEUE = 3,
    MOST_IN_QUEUE = 700,
    MOST_QUEUEINGS = 2 /* of one test, without result */
};

/* A test that was seen to shut others out at a call. */
struct keeper {
    struct gates *gates;
    struct script *lead;
    struct call *call;
    const char *name;
};

struct member {
    unsigned queueings;
    bool is_gated;
};

struct gates {
    struct scripts *scripts;
    VEC(struct keeper *) keepers; /* that have yet to be tried */
    struct map members;           /* by script */
    struct map by_use;            /* the keeper whose mutex covers it */
    struct map spans;             /* by test, signature and lock */
};

struct gates *gates_new(struct scripts *scripts)
{
    struct gates *gates = must_allocate(1, sizeof *gates);
    gates->scripts = scripts;
    return gates;
}

void gates_free(struct gates *gates)
{
    VEC_FREE(gates->keepers);
    map_free(&gates->members);
    map_free(&gates->by_use);
    map_free(&gates->spans);
    free(gates);
}

static struct member *member_of(struct gates *gates, const struct script *script)
{
    void **place = map_place(&gates->members, &script, sizeof(struct script *));
    if (!*place)
        *place = arena_allocate(&gates->scripts->settler->arena, 1, sizeof(struct member));
    return *place;
}

/* ---- Windows under a lock that the recording names ---- */

/* The recorded lock that NAME, from a rerun, stands for. */
static const struct lock *recorded_lock(const struct settler *settler, const struct call *call,
                                        const char *name)
{
    const struct lockset *set = lockset_of(settler->races->locksets, call->touch->access);
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        if (hold->lock->name && strcmp(names_lock(settler->image, hold->lock->name), name) == 0)
            return hold->lock;
    }
    return NULL;
}

static void note_spans(struct gates *gates, const struct script *lead, const struct lock *lock,
                       const struct rerun *rerun, const struct outcome *outcome, uint32_t until)
{
    VEC_EACH (recorded, *settler_uses(gates->scripts->settler, lead->test)) {
        const struct use *use = rerun_use(rerun, outcome, (*recorded)->history->name);
        const struct access *opening = NULL;
        for (size_t i = 0; use && i < use->touches.count; i++) {
            const struct touch *touch = use->touches.items[i];
            bool is_change = touch_changes(touch);
            bool closes = is_change && touch->access->value == use->history->resting;
            opening = !opening && is_change && !closes ? touch->access : opening;
            if (!opening || (!closes && i + 1 < use->touches.count))
                continue;
            uint64_t key[] = {(uintptr_t)lead->test, access_signature(opening), (uintptr_t)lock};
            if (opening->seq >= outcome->pause.point->seq && touch->access->seq < until)
                *map_place(&gates->spans, key, sizeof key) = gates;
            opening = NULL;
        }
    }
}

bool gates_span(const struct gates *gates, const struct call *call, const struct lock *lock)
{
    uint64_t key[] = {(uintptr_t)call->touch->test, call->signature, (uintptr_t)lock};
    return map_get(&gates->spans, key, sizeof key);
}

static bool is_mutex_wait(unsigned kind)
{
    return kind == WAIT_MUTEX || kind == WAIT_RUST_MUTEX;
}

void gates_note_block(struct gates *gates, struct script *lead, struct call *call,
                      const struct rerun *rerun, const struct outcome *outcome,
                      const struct waking *waking)
{
    struct settler *settler = gates->scripts->settler;
    const char *name = guard_name(rerun, waking->wake, outcome->pause.point);
    const struct lock *lock = recorded_lock(settler, call, name);
    if (lock)
        note_spans(gates, lead, lock, rerun, outcome, waking->wake->head.seq);
    bool is_known = gates->keepers.count && VEC_LAST(gates->keepers)->lead == lead;
    if (is_known || (!is_mutex_wait(waking->wake->detail) && waking->wake->detail != WAIT_PARKED))
        return;
    struct keeper keeper = {gates, lead, call, arena_text(&settler->arena, name)};
    VEC_PUSH(gates->keepers, arena_copy(&settler->arena, &keeper, 1, sizeof keeper));
}

/* ---- Queues: whoever is woken on a mutex holds it until it wakes the next ---- */

struct bracket {
    uint32_t thread;
    uint32_t from;
    uint32_t until; /* 0 if its release was not seen */
    bool is_parked;
    struct bracket *earlier; /* of the same test */
};

static struct bracket *open_bracket(struct map *by_test, struct arena *arena,
                                    const struct thread *thread, uint32_t from, bool is_parked)
{
    void **latest = map_place(by_test, &thread->test, sizeof(struct party *));
    struct bracket *bracket = *latest;
    if (!bracket || bracket->until || bracket->thread != thread->id)
        bracket = *latest =
            arena_copy(arena, &(struct bracket){.earlier = bracket}, 1, sizeof *bracket);
    *bracket = (struct bracket){thread->id, from, 0, is_parked, bracket->earlier};
    return bracket;
}

static struct map find_brackets(struct arena *arena, const struct image *image,
                                const struct access *point, const struct record_scheduler *wake)
{
    struct map by_test = {0};
    open_bracket(&by_test, arena, point->thread, point->seq, wake->detail == WAIT_PARKED)->until =
        wake->head.seq;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_scheduler *note = (const void *)image->records[i];
        if (note->head.type != RECORD_SCHEDULER || note->object != wake->object ||
            note->head.seq <= wake->head.seq)
            continue;
        const struct thread *thread = image_thread_at(image, note->head.thread, note->head.seq);
        struct bracket *bracket =
            thread ? map_get(&by_test, &thread->test, sizeof(struct party *)) : NULL;
        if (thread && note->event == SCHEDULER_RESUMED && note->detail == wake->detail)
            open_bracket(&by_test, arena, thread, note->head.seq, note->detail == WAIT_PARKED);
        else if (note->event == SCHEDULER_RELEASED && bracket && bracket->thread == thread->id &&
                 !bracket->until)
            bracket->until = note->head.seq;
    }
    return by_test;
}

/* parking_lot's waits look alike for a mutex, a reader and a condition, so the hold must show. */
static bool shows_exclusive_hold(const struct rerun *rerun, const struct access *access,
                                 bool must_be_serial)
{
    const struct lockset *set = lockset_of(rerun->locksets, access);
    const struct hold *serial = lockset_serial_hold(set);
    if (serial || must_be_serial)
        return serial && serial->certain && serial->mode == HOLD_EXCLUSIVE;
    for (size_t i = 0; i < set->count; i++) {
        if (set->holds[i].lock->sampled && set->holds[i].mode == HOLD_EXCLUSIVE)
            return true;
    }
    return false;
}

static bool bracket_holds(const struct rerun *rerun, const struct bracket *bracket,
                          const struct access *access)
{
    const struct thread *thread = access->thread;
    bool is_inside = thread->id == bracket->thread ||
                     (thread->start && thread->start->head.seq > bracket->from && thread->end &&
                      thread->is_joined && thread->end->seq < bracket->until);
    if (!is_inside || access->seq < bracket->from ||
        (bracket->until && access->seq > bracket->until))
        return false;
    /* The last of a parked queue wakes no one, but #[serial] shows on its stack. */
    return bracket->is_parked ? shows_exclusive_hold(rerun, access, !bracket->until)
                              : bracket->until != 0;
}

static bool is_covered(const struct rerun *rerun, const struct bracket *bracket,
                       const struct use *recorded, const struct use *use)
{
    VEC_EACH (touch, use->touches) {
        if (touch_is_own(*touch) && !bracket_holds(rerun, bracket, (*touch)->access))
            return false;
    }
    VEC_EACH (touch, recorded->touches) {
        if ((*touch)->doubt == DOUBT_WORKER)
            return false;
    }
    return use_own_calls(use) >= use_own_calls(recorded);
}

static void conclude_queue(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    struct keeper *keeper = experiment->context;
    size_t count = experiment->schedule.parties.count;
    const struct record_scheduler *wake = NULL;
    for (size_t i = 1; i < count && outcomes[0].pause.point; i++) {
        const struct waking *waking = &outcomes[i].waking;
        if (!wake && waking->lead == outcomes && waking->is_direct &&
            strcmp(guard_name(rerun, waking->wake, outcomes[0].pause.point), keeper->name) == 0)
            wake = waking->wake;
    }
    if (!wake || (!is_mutex_wait(wake->detail) && wake->detail != WAIT_PARKED))
        return;
    struct arena arena = {0};
    struct map brackets = find_brackets(&arena, rerun->image, outcomes[0].pause.point, wake);
    for (size_t i = 0; i < count; i++) {
        const struct party *test = image_test(settler->image, outcomes[i].scheduled->test);
        VEC_EACH (recorded, *settler_uses(settler, test)) {
            const struct use *use = rerun_use(rerun, &outcomes[i], (*recorded)->history->name);
            const struct bracket *bracket =
                use ? map_get(&brackets, &use->test, sizeof(struct party *)) : NULL;
            while (bracket && !is_covered(rerun, bracket, *recorded, use))
                bracket = bracket->earlier;
            if (!bracket || outcomes[i].result != RESULT_PASSED)
                continue;
            *map_place(&keeper->gates->by_use, recorded, sizeof(struct use *)) = keeper;
            member_of(keeper->gates, scripts_of(keeper->gates->scripts, test))->is_gated = true;
        }
    }
    map_free(&brackets);
    arena_free(&arena);
}

/* Whether SCRIPT has an open rivalry that LOCK, or for NULL an unseen one, may settle. */
static bool may_queue(struct gates *gates, const struct script *script, const struct lock *lock,
                      const struct map *open)
{
    const struct member *member = member_of(gates, script);
    const void *key[] = {script, lock};
    return !member->is_gated && member->queueings < MOST_QUEUEINGS &&
           map_get(open, key, sizeof key);
}

static struct map find_open_tests(struct gates *gates)
{
    struct map open = {0};
    VEC_EACH (script, gates->scripts->all) {
        VEC_EACH (contest, (*script)->contests) {
            VEC_EACH (stake, (*contest)->stakes) {
                const struct rivalry *rivalry = stake->rivalry;
                const struct script *ends[] = {*script, (*contest)->rival};
                /* Under a known lock, a test with no window has nothing left to show. */
                size_t count = rivalry->status.state == PAIR_GUARDED ? 1 : 2;
                for (size_t i = 0; rivalry->state == RIVALRY_OPEN && i < count; i++)
                    *map_place(&open, (const void *[]){ends[i], rivalry->status.lock},
                               2 * sizeof(void *)) = gates;
            }
        }
    }
    return open;
}

static void run_queue(struct gates *gates, struct keeper *keeper, struct script *const *queue,
                      size_t count)
{
    struct experiment experiment = {.resource = keeper->call->touch->name,
                                    .is_alone = true,
                                    .conclude = conclude_queue,
                                    .context = keeper};
    struct schedule *schedule = &experiment.schedule;
    uint32_t lead = schedule_add_party(schedule, NEW_GROUP, keeper->lead->test), rest = NEW_GROUP;
    for (size_t i = 0; i < count; i++) {
        rest = schedule_add_party(schedule, rest, queue[i]->test);
        member_of(gates, queue[i])->queueings++;
    }
    schedule_add_step(schedule, lead, keeper->call->step);
    schedule_run_to_end(schedule, rest);
    schedule_run_to_end(schedule, lead);
    experiment_list one = {0};
    VEC_PUSH(one, experiment);
    experiments_run(gates->scripts->settler, &one);
}

void gates_survey(struct gates *gates)
{
    struct map open = gates->keepers.count ? find_open_tests(gates) : (struct map){0};
    VEC_EACH (each, gates->keepers) {
        struct keeper *keeper = *each;
        const struct lock *lock =
            recorded_lock(gates->scripts->settler, keeper->call, keeper->name);
        if (member_of(gates, keeper->lead)->is_gated || member_of(gates, keeper->lead)->queueings)
            continue;
        VEC(struct script *) queue = {0};
        VEC_EACH (script, gates->scripts->all) {
            if (*script != keeper->lead && may_queue(gates, *script, lock, &open))
                VEC_PUSH(queue, *script);
        }
        for (size_t first = 0; first + FEWEST_IN_QUEUE <= queue.count; first += MOST_IN_QUEUE) {
            size_t left = queue.count - first;
            run_queue(gates, keeper, queue.items + first,
                      left < MOST_IN_QUEUE ? left : MOST_IN_QUEUE);
        }
        VEC_FREE(queue);
    }
    gates->keepers.count = 0;
    map_free(&open);
}

static const struct keeper *keeper_of(const struct gates *gates, const struct side *side)
{
    return map_get(&gates->by_use, &side->use, sizeof(struct use *));
}

const char *gates_between(const struct gates *gates, const struct rivalry *rivalry)
{
    const struct keeper *keepers[] = {keeper_of(gates, &rivalry->sides[0]),
                                      keeper_of(gates, &rivalry->sides[1])};
    if (keepers[0] && keepers[0] == keepers[1])
        return keepers[0]->name;
    const struct lock *lock = rivalry->status.state == PAIR_GUARDED ? rivalry->status.lock : NULL;
    const char *name =
        lock && lock->name ? names_lock(gates->scripts->settler->image, lock->name) : NULL;
    for (int side = 0; name && side < 2; side++) {
        if (rivalry->sides[side].needs.count &&
            (!keepers[side] || strcmp(keepers[side]->name, name) != 0))
            return NULL;
    }
    return name;
}
