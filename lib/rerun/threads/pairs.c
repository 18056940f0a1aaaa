/* Whether the pairs of a race can meet: those between threads, and all of a memory race's. */
#include "analysis/model/names.h"
#include "analysis/races/finders.h"
#include "rerun/experiment.h"
#include "rerun/harness.h"
#include "rerun/probes/first_callers.h"
#include "rerun/threads/thread_pair.h"
#include "rerun/threads/threads.h"

enum {
    MOST_ATTEMPTS = 3,
    MOST_POOL_ATTEMPTS = 16,
    LONGER_PATIENCE = 3,
    MOST_ARRIVAL_TRIALS = 4
};

/* A pair that has yet to be settled. */
struct match {
    const struct touch *paused;
    const struct touch *running;
    bool by_thread;
    enum thread_pair_kind last;
    unsigned times_stuck;
};

typedef VEC(struct match) match_list;

struct inquiry {
    struct settler *settler;
    const struct race *race;
    struct verdict *verdict;
    struct map *reversed; /* the touches that have had their turn to be paused */
    size_t arrival_trials;
    bool has_met;
};

static struct witness witness_of(const struct match *match)
{
    bool paused_writes = match->paused->access->kind == ACCESS_KIND_WRITE;
    return (struct witness){paused_writes ? match->paused : match->running,
                            paused_writes ? match->running : match->paused, match->by_thread};
}

static bool is_over(const struct inquiry *inquiry)
{
    return inquiry->has_met || inquiry->settler->stop != RUN_MADE;
}

static void note_shown(struct inquiry *inquiry, const struct match *match, struct thread_pair shown,
                       const struct schedule *schedule)
{
    inquiry->verdict->orders_tried += shown.kind >= THREADS_MET_POSSIBLY;
    inquiry->verdict->met_possibly |= shown.kind == THREADS_MET_POSSIBLY;
    if (shown.kind == THREADS_GUARDED)
        verdict_note_guard(inquiry->verdict, shown.guard);
    if (shown.kind == THREADS_MET && !inquiry->has_met) {
        inquiry->has_met = true;
        verdict_note_meeting(inquiry->verdict, witness_of(match), schedule);
    }
}

/* One rerun of SCHEDULE, which it frees, that can only confirm MATCH. */
static void try_to_confirm(struct inquiry *inquiry, const struct match *match,
                           struct schedule schedule)
{
    struct rerun *rerun =
        is_over(inquiry) ? NULL : settler_run(inquiry->settler, &schedule, 1, LIMIT_SURE);
    struct thread_pair shown =
        rerun ? thread_pair_judge(rerun, inquiry->race, &rerun->outcomes[0], &rerun->outcomes[1])
              : (struct thread_pair){0};
    if (shown.kind >= THREADS_MET_POSSIBLY)
        note_shown(inquiry, match, shown, &schedule);
    settler_release(inquiry->settler, rerun);
    schedule_free(&schedule);
}

/* A party that was blocked on a lock may only have been passing through it on the way to an
 * unlocked access. So pause it at that access, and see whether the other can get in. */
static void reverse(struct inquiry *inquiry, const struct match *match)
{
    const struct touch *touch = match->running;
    bool is_new = set_add(inquiry->reversed, touch);
    for (uint32_t call = 0; is_new && call < 2 && call < touch->access->calls; call++)
        try_to_confirm(
            inquiry, match,
            pair_schedule(touch_party(touch, match->by_thread),
                          pair_step(inquiry->race, touch, call ? touch->access->calls - 1 : 0,
                                    match->by_thread),
                          touch_party(match->paused, match->by_thread)));
}

static const char *reason_for(struct settler *settler, const struct match *match)
{
    const char *paused = names_party(touch_party(match->paused, match->by_thread));
    const char *running = names_party(touch_party(match->running, match->by_thread));
    if (match->last == THREADS_PAUSED_ABSENT)
        return arena_format(&settler->arena, "%s did not repeat its access when it was run again",
                            paused);
    if (match->last == THREADS_RUNNING_ABSENT)
        return arena_format(&settler->arena, "%s did not repeat its access once %s was paused",
                            running, paused);
    return arena_format(
        &settler->arena,
        match->times_stuck > 1
            ? "%s made no progress while %s was paused, and went on once it was released"
            : "%s came to its access only after %s had moved on, for no reason that shows",
        running, paused);
}

static enum doubt recorded_doubt(const struct inquiry *inquiry, const struct match *match)
{
    struct witness witness = witness_of(match);
    struct pairing pairing =
        races_pairing(inquiry->race->among, inquiry->race->kind == RACE_MEMORY);
    if (!access_is_recorded(match->paused->access))
        return DOUBT_FIRST_CALLER;
    return pairs_judge(&pairing, witness.write, witness.other, match->by_thread).doubt;
}

static void leave_open(struct inquiry *inquiry, const struct match *match)
{
    struct witness witness = witness_of(match);
    bool spins = match->times_stuck > 1;
    reverse(inquiry, match);
    const struct touch *ends[] = {witness.other, witness.write};
    bool may_change_hands = match->by_thread && (!spins || inquiry->settler->image->host & HOST_GO);
    for (size_t i = 0; may_change_hands && i < 2 && inquiry->arrival_trials++ < MOST_ARRIVAL_TRIALS;
         i++)
        try_to_confirm(inquiry, match,
                       pair_schedule_by_arrival(inquiry->race, ends[i], ends[1 - i]));
    bool is_absent = match->last <= THREADS_RUNNING_ABSENT && touch_is_possible(witness.other);
    if (!is_over(inquiry) && !is_absent)
        verdict_leave_open(inquiry->verdict, witness,
                           spins ? DOUBT_SPIN : recorded_doubt(inquiry, match),
                           reason_for(inquiry->settler, match));
}

/* One rerun of the COUNT MATCHES, which pause at one touch. TURN picks other workers of a pool. */
static void face(struct inquiry *inquiry, struct match *matches, size_t count, size_t attempt)
{
    bool by_thread = matches->by_thread;
    size_t turn = attempt > 1 ? attempt - 1 : 0;
    struct schedule schedule =
        pair_schedule(party_stand_in(touch_party(matches->paused, by_thread), turn),
                      pair_step(inquiry->race, matches->paused, 0, by_thread),
                      party_stand_in(touch_party(matches->running, by_thread), turn));
    for (size_t i = 1; i < count; i++)
        schedule_add_party(&schedule, 1, touch_party(matches[i].running, by_thread));
    schedule.flags = attempt ? PLAN_PATIENT : 0;
    struct rerun *rerun =
        settler_run(inquiry->settler, &schedule, attempt ? LONGER_PATIENCE : 1, LIMIT_SURE);
    bool *is_two_way = must_allocate(count, sizeof *is_two_way);
    for (size_t i = 0; rerun && i < count; i++) {
        struct thread_pair shown =
            thread_pair_judge(rerun, inquiry->race, &rerun->outcomes[0], &rerun->outcomes[i + 1]);
        /* It may have waited only for another of those that ran. */
        if (shown.kind == THREADS_GUARDED && count > 1 &&
            !rerun->outcomes[i + 1].waking.is_same_lock)
            shown.kind = THREADS_UNEXPLAINED;
        matches[i].last = shown.kind;
        matches[i].times_stuck += shown.kind == THREADS_STUCK;
        is_two_way[i] = shown.kind == THREADS_GUARDED && !shown.is_one_way;
        struct schedule own = {0};
        schedule_append(&own, &schedule);
        own.flags = 0;
        own.parties.items[1] = own.parties.items[i + 1];
        own.parties.count = 2;
        note_shown(inquiry, &matches[i], shown, &own);
        schedule_free(&own);
    }
    settler_release(inquiry->settler, rerun);
    schedule_free(&schedule);
    for (size_t i = 0; i < count; i++) {
        if (is_two_way[i])
            reverse(inquiry, &matches[i]);
    }
    free(is_two_way);
}

static bool deserves_attempt(const struct match *match, size_t attempt)
{
    const struct party *absent = touch_party(
        match->last == THREADS_PAUSED_ABSENT ? match->paused : match->running, match->by_thread);
    if (match->last >= THREADS_GUARDED || match->times_stuck > 1)
        return false;
    if (match->last <= THREADS_RUNNING_ABSENT && party_stand_in(absent, 1) != absent)
        return attempt < MOST_POOL_ATTEMPTS;
    return attempt < (match->last == THREADS_STUCK ? MOST_ATTEMPTS : 2);
}

static bool shares_rerun(const struct match *first, size_t count)
{
    const struct match *next = &first[count];
    bool shares = count < MOST_IN_CROWD && next->paused == first->paused &&
                  next->by_thread == first->by_thread;
    for (size_t i = 0; shares && i < count; i++)
        shares = touch_party(first[i].running, first->by_thread) !=
                 touch_party(next->running, first->by_thread);
    return shares;
}

static void settle_matches(struct inquiry *inquiry, match_list *matches)
{
    for (size_t first = 0, count; first < matches->count && !is_over(inquiry); first += count) {
        for (count = 1;
             first + count < matches->count && shares_rerun(&matches->items[first], count);)
            count++;
        face(inquiry, &matches->items[first], count, 0);
        for (struct match *match = &matches->items[first]; match < &matches->items[first + count];
             match++) {
            for (size_t attempt = 1; !is_over(inquiry) && deserves_attempt(match, attempt);
                 attempt++)
                face(inquiry, match, 1, attempt);
            if (match->last < THREADS_GUARDED && !is_over(inquiry))
                leave_open(inquiry, match);
        }
    }
    for (size_t i = 0;
         !inquiry->has_met && inquiry->settler->stop != RUN_MADE && i < matches->count; i++)
        settler_leave_untried(inquiry->settler, inquiry->verdict, witness_of(&matches->items[i]),
                              recorded_doubt(inquiry, &matches->items[i]));
}

/* ---- Which pairs ---- */

/* A thread may be unable to reach its access until the other has made its own, so the one that came
 * first is paused. For memory the reader is, as it can be held without holding Rust's lock. */
static struct match match_of(const struct race *race, const struct pair *pair)
{
    const struct touch *write = pair_write(pair), *other = pair_other(pair);
    bool pauses_other =
        race->kind == RACE_MEMORY && !pair->by_thread
            ? other->access->kind == ACCESS_KIND_READ
            : other->access->kind != ACCESS_KIND_CHILD && other->access->seq < write->access->seq;
    return (struct match){.paused = pauses_other ? other : write,
                          .running = pauses_other ? write : other,
                          .by_thread = pair->by_thread};
}

static void add_match(match_list *matches, struct map *known, struct match match)
{
    uint64_t key[] = {(uintptr_t)touch_party(match.paused, match.by_thread),
                      access_stack_hash(match.paused->access),
                      (uintptr_t)touch_party(match.running, match.by_thread),
                      access_stack_hash(match.running->access)};
    if (set_add_key(known, key, sizeof key))
        VEC_PUSH(*matches, match);
}

/* A race lists one writer for each reader, but every test that moves the environment must be tried.
 */
static void add_writers(struct inquiry *inquiry, const struct touch *read, match_list *matches,
                        struct map *known)
{
    struct settler *settler = inquiry->settler;
    struct pairing pairing = races_pairing(settler->races, true);
    struct map sorts = {0};
    VEC_EACH (access, settler->image->accesses) {
        if (!(*access)->test || !access_moves(*access))
            continue;
        struct touch write = touch_of_access(*access);
        const void *key[] = {write.test, lockset_of(pairing.locksets, *access)};
        void **is_known = map_place(&sorts, key, sizeof key);
        if (*is_known || pairs_judge(&pairing, &write, read, false).state < PAIR_DOUBTFUL)
            continue;
        *is_known = settler;
        struct pair pair = {.touch = read,
                            .partner =
                                arena_copy(&settler->image->model->arena, &write, 1, sizeof write)};
        add_match(matches, known, match_of(inquiry->race, &pair));
    }
    map_free(&sorts);
}

struct callers {
    const struct inquiry *inquiry;
    touch_list reads;
};

/* Each has an inquiry of its own, since a cure must know all that can meet a writer. */
static void settle_caller(void *context, size_t index)
{
    const struct callers *callers = context;
    struct inquiry inquiry = *callers->inquiry;
    inquiry.has_met = false;
    match_list matches = {0};
    struct map known = {0};
    add_writers(&inquiry, callers->reads.items[index], &matches, &known);
    settle_matches(&inquiry, &matches);
    VEC_FREE(matches);
    map_free(&known);
}

static void settle_first_callers(const struct inquiry *inquiry)
{
    struct settler *settler = inquiry->settler;
    const struct pair *pair = &inquiry->race->pairs.items[0];
    struct witness witness = {pair_write(pair), pair_other(pair), false};
    if (pair->by_thread || !rerun_harness_of(settler->image) ||
        !memory_is_first_call(settler->races, witness.other->access))
        return;
    const struct party *unknown;
    struct callers callers = {inquiry, first_callers_find(settler, witness.other, &unknown)};
    tasks_run(settler->tasks, callers.reads.count, settle_caller, &callers);
    if (settler->stop != RUN_MADE)
        settler_leave_untried(settler, inquiry->verdict, witness, DOUBT_FIRST_CALLER);
    else if (unknown)
        verdict_leave_open(inquiry->verdict, witness, DOUBT_FIRST_CALLER,
                           arena_format(&settler->arena,
                                        "%s did not pass by itself, and may make that read too",
                                        unknown->name));
    else
        verdict_note_guard(inquiry->verdict, "the lock that its only callers hold");
    VEC_FREE(callers.reads);
}

static match_list matches_of(struct inquiry *inquiry)
{
    const struct race *race = inquiry->race;
    match_list matches = {0};
    struct map known = {0}, readers = {0};
    VEC_EACH (pair, race->pairs) {
        const struct touch *other = pair_other(pair);
        bool is_by_test =
            !pair->by_thread && race->kind == RACE_MEMORY && rerun_harness_of(race->among->image);
        if ((!pair->by_thread && !is_by_test) || pair->status.doubt == DOUBT_FIRST_CALLER ||
            !settler_wants_tests(inquiry->settler, pair->touch->test, pair->partner->test))
            continue;
        add_match(&matches, &known, match_of(race, pair));
        uint64_t key[] = {(uintptr_t)other->test, access_stack_hash(other->access)};
        if (set_add_key(&readers, key, sizeof key) && is_by_test &&
            other->access->kind != ACCESS_KIND_WRITE)
            add_writers(inquiry, other, &matches, &known);
    }
    map_free(&known);
    map_free(&readers);
    return matches;
}

static void settle_race(struct settler *settler, const struct race *race)
{
    struct map reversed = {0};
    struct inquiry inquiry = {.settler = settler, .race = race, .reversed = &reversed};
    inquiry.verdict = recording_need_verdict(settler->recording, settler->races, race->kind,
                                             race->name, race->id);
    settler->resource = race->name;
    match_list matches = inquiry.verdict->failures.count ? (match_list){0} : matches_of(&inquiry);
    settle_matches(&inquiry, &matches);
    if (race->kind == RACE_MEMORY)
        settle_first_callers(&inquiry);
    VEC_FREE(matches);
    map_free(&reversed);
}

static void settle_listed_race(struct settler *settler, size_t index, bool of_memory)
{
    const struct race *race = settler->races->all.items[index];
    if ((race->kind == RACE_MEMORY) == of_memory && settler_wants_race(settler, race) &&
        race->pairs.items[0].status.doubt != DOUBT_EDITED_BUFFER)
        settle_race(settler, race);
}

static void settle_if_of_memory(void *settler, size_t index)
{
    settle_listed_race(settler, index, true);
}

static void settle_if_of_value(void *settler, size_t index)
{
    settle_listed_race(settler, index, false);
}

void settle_memory_pairs(struct settler *settler)
{
    tasks_run(settler->tasks, settler->races->all.count, settle_if_of_memory, settler);
}

void settle_value_pairs(struct settler *settler)
{
    tasks_run(settler->tasks, settler->races->all.count, settle_if_of_value, settler);
}
