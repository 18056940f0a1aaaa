/* A thread is paused inside a call that holds an environment lock, and another tries to fork. */
#include "rerun/threads/forks.h"

#include "analysis/model/names.h"
#include "rerun/guard_name.h"

enum {
    MOST_PAIRS = 6,
    LONGER_PATIENCE = 3,
    HOLDER = 0, /* these two are parties and groups */
    FORKER = 1
};

/* The fork comes while the holder is inside its call. If FORKER_IS_FIRST, it has come to the brink
 * first, and so past any lock that it only takes on the way. */
static struct schedule schedule_of(const struct pair *pair, bool forker_is_first)
{
    const struct touch *fork = pair->touch, *holder = pair->partner;
    struct step forking = step_after(NULL, fork->access, FORK_RESOURCE, pair->by_thread);
    struct schedule schedule = {.flags = PLAN_PATIENT};
    schedule_add_party(&schedule, NEW_GROUP, touch_party(holder, pair->by_thread));
    schedule_add_party(&schedule, NEW_GROUP, touch_party(fork, pair->by_thread));
    if (forker_is_first)
        schedule_add_step(&schedule, FORKER, step_before_fork(fork->access, pair->by_thread));
    schedule_add_step(&schedule, HOLDER,
                      step_after(NULL, holder->access, holder->name, pair->by_thread));
    schedule_add_step(&schedule, FORKER, forking);
    return schedule;
}

struct schedule forks_schedule(const struct race *race)
{
    return schedule_of(&race->pairs.items[0], true);
}

static const struct access *first_fork_after(const struct rerun *rerun, uint32_t seq)
{
    const struct party *forker = rerun->outcomes[FORKER].party;
    VEC_EACH (access, rerun->image->wide_accesses) {
        if (forker && (*access)->op == OP_FORK && (*access)->seq > seq &&
            access_party(*access, !forker->is_test) == forker)
            return *access;
    }
    return NULL;
}

bool forks_met(const struct rerun *rerun)
{
    if (!rerun->image || rerun->schedule->parties.count <= FORKER)
        return false;
    const struct pause *holder = &rerun->outcomes[HOLDER].pause;
    const struct pause *forker = &rerun->outcomes[FORKER].pause;
    const struct access *fork = holder->point ? first_fork_after(rerun, holder->from) : NULL;
    /* Command holds std's lock across its fork, and a writer that waits for it closes it too. */
    bool writer_waited = forker->call && forker->call->op == OP_FORK && forker->release &&
                         forker->release->detail == GO_HAND_OVER;
    return (fork && fork->seq < holder->inside_until) || writer_waited;
}

/* What kept the fork from the holder's call, or NULL. It lives as long as RERUN. */
static const char *guard_in(const struct rerun *rerun, bool *is_one_way)
{
    const struct outcome *holder = &rerun->outcomes[HOLDER];
    const struct waking *waking = &rerun->outcomes[FORKER].waking;
    const struct access *fork =
        holder->pause.point ? first_fork_after(rerun, holder->pause.from) : NULL;
    if (!fork || waking->waker != holder || waking->wake->head.seq > fork->seq)
        return NULL;
    *is_one_way = guard_is_one_way(rerun, waking);
    return guard_name(rerun, waking->wake, holder->pause.point);
}

/* False if the two were neither brought together nor seen to be kept apart. */
static bool try_pair(struct settler *settler, struct verdict *verdict, const struct pair *pair,
                     unsigned patience)
{
    struct witness witness = {pair->partner, pair->touch, pair->by_thread};
    const char *guard = NULL;
    bool is_one_way = false, is_kept_apart = false;
    for (int forker_is_first = 0; forker_is_first < 2 && !verdict->met && !is_one_way;
         forker_is_first++) {
        struct schedule schedule = schedule_of(pair, forker_is_first);
        /* The child may really hang, which needs no long run to be believed. */
        struct rerun *rerun = settler_run(settler, &schedule, patience, LIMIT_SHORT);
        if (rerun && forks_met(rerun)) {
            verdict->orders_tried++;
            verdict_note_meeting(verdict, witness, &schedule);
        } else if (rerun && !forker_is_first) {
            guard = guard_in(rerun, &is_one_way);
            guard = guard ? arena_text(&settler->arena, guard) : NULL;
        } else if (rerun) {
            is_kept_apart =
                rerun->outcomes[HOLDER].was_blocked || rerun->outcomes[FORKER].was_blocked;
        }
        settler_release(settler, rerun);
        schedule_free(&schedule);
    }
    bool is_guarded = guard && (is_one_way || is_kept_apart);
    if (is_guarded)
        verdict_note_guard(verdict, guard);
    return verdict->met || is_guarded;
}

static void settle_fork(struct settler *settler, const struct race *race)
{
    struct verdict *verdict = recording_need_verdict(settler->recording, settler->races, race->kind,
                                                     race->name, race->id);
    struct map known = {0};
    size_t tried = 0;
    VEC_EACH (pair, race->pairs) {
        struct witness witness = {pair->partner, pair->touch, pair->by_thread};
        uint64_t key[] = {(uintptr_t)touch_party(pair->touch, pair->by_thread),
                          access_stack_hash(pair->touch->access),
                          (uintptr_t)touch_party(pair->partner, pair->by_thread),
                          access_stack_hash(pair->partner->access)};
        if (!set_add_key(&known, key, sizeof key) || verdict->met)
            continue;
        /* A child that hung in the recorded run is not explained away. */
        if (tried++ < MOST_PAIRS &&
            (try_pair(settler, verdict, pair, 1) ||
             try_pair(settler, verdict, pair, LONGER_PATIENCE)) &&
            !pair->observed)
            continue;
        if (settler->stop != RUN_MADE)
            settler_leave_untried(settler, verdict, witness, pair->status.doubt);
        else
            verdict_leave_open(
                verdict, witness, pair->status.doubt,
                arena_format(&settler->arena, "no rerun made %s fork during a call by %s",
                             names_party(touch_party(pair->touch, pair->by_thread)),
                             names_party(touch_party(pair->partner, pair->by_thread))));
    }
    map_free(&known);
    verdict->reason = verdict->met ? NULL : verdict->reason;
    verdict_conclude(verdict, race);
}

void settle_forks(struct settler *settler)
{
    VEC_EACH (race, settler->races->standalone) {
        if ((*race)->kind == RACE_FORK && settler_wants_race(settler, *race))
            settle_fork(settler, *race);
    }
}
