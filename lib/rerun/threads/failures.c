/*
 * Looking for an order of threads that fails (interleavings.h).
 *
 * Threads that hold one lock are ordered too, since they may drop it too soon or take it in another
 * order. They may well mean the latest write to win, so only a failure makes that a race.
 */
#include "analysis/model/names.h"
#include "rerun/blame/blame.h"
#include "rerun/threads/interleavings.h"
#include "rerun/threads/threads.h"

enum {
    /* Of one depth beyond the first. Where an order is slow or fails, the search ends at depth 2.
     */
    FEW_ORDERS = 64,
    SPARE_ORDERS = 1024 /* over all depths, for a quick program that has no tests */
};

/* ---- What a rerun shows ---- */

/* The first touch of RESOURCE after POINT that is by its thread, or for !IS_OWN by another of the
 * order's. */
static const struct access *touch_after(const struct rerun *rerun, const char *resource,
                                        const struct access *point, bool is_own, bool must_write)
{
    const struct history *history = histories_find(&rerun->histories, resource);
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct access *access = history->touches.items[i]->access;
        bool is_party = false;
        for (size_t party = 0; party < rerun->schedule->parties.count; party++)
            is_party |= rerun->outcomes[party].party == &access->thread->self;
        if (is_party && access->seq > point->seq && (access->thread == point->thread) == is_own &&
            (!must_write || access->kind == ACCESS_KIND_WRITE))
            return access;
    }
    return NULL;
}

/* The write of the rerun that stands for WITNESS's, or NULL. */
static const struct access *write_in(const struct rerun *rerun, const struct interleaving *order,
                                     struct witness witness, const struct access *point)
{
    const char *resource = witness.write->name;
    if (point->kind == ACCESS_KIND_WRITE && witness.write == order->witnesses.items[0].write)
        return point;
    const struct history *history = histories_find(&rerun->histories, resource);
    const struct access *latest = NULL;
    bool is_own = witness.write->access->thread == order->stops[0].strand->thread;
    for (size_t i = 0; is_own && history && i < history->touches.count; i++) {
        const struct access *access = history->touches.items[i]->access;
        if (access->thread == point->thread && access->kind == ACCESS_KIND_WRITE &&
            access->seq <= point->seq)
            latest = access;
    }
    return latest ? latest : touch_after(rerun, resource, point, is_own, true);
}

/* Whether TOUCH's thread touches that resource again, or for !LATER has done so before. */
static bool has_other_touch(const struct strands *strands, const struct touch *touch, bool later)
{
    VEC_EACH (other, strand_of(strands, touch)->touches) {
        if ((*other)->name == touch->name && *other != touch &&
            ((*other)->access->seq > touch->access->seq) == later)
            return true;
    }
    return false;
}

/* No lock could help if the writer is done with the value, and the reader has had no other. */
static bool is_leftover(const struct interleaving *order, struct witness witness)
{
    return order->conflict == CONFLICT_APART && !touch_writes(witness.other, true) &&
           !has_other_touch(order->strands, witness.write, true) &&
           !has_other_touch(order->strands, witness.other, false);
}

static struct verdict *verdict_as(struct settler *settler, enum race_kind kind,
                                  struct witness witness)
{
    return settler_verdict(settler, kind,
                           histories_find(&settler->races->histories, witness.write->name));
}

/* The writer's own read, if it has taken the place of the other thread's and so fills a cache. */
static const struct access *read_for_cache(const struct rerun *rerun, struct witness witness,
                                           const struct access *point)
{
    const char *resource = witness.write->name;
    const struct access *read = touch_after(rerun, resource, point, true, false);
    return point->kind == ACCESS_KIND_WRITE && read && point_of_op(read->op) == POINT_READ &&
                   read_place(read) == read_place(witness.other->access) &&
                   !touch_after(rerun, resource, point, false, false)
               ? read
               : NULL;
}

/* The reader has come first, and may have needed the write. */
static void accuse_of_need(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct access *point)
{
    struct interleaving reverse = *(const struct interleaving *)experiment->context;
    struct witness witness = reverse.witnesses.items[0];
    bool is_apart = reverse.conflict == CONFLICT_APART;
    bool is_last_read = !strand_goes_on(reverse.stops[0].strand, reverse.stops[0].touch);
    reverse.gates_late = false;
    reverse.stops[0] =
        (struct stop){strand_of(reverse.strands, witness.write), witness.write, false};
    reverse.stops[1] = (struct stop){.strand = strand_of(reverse.strands, witness.other)};
    struct suspicion *suspicion = suspicion_new(settler, &experiment->schedule, rerun);
    suspicion->harmless = interleaving_schedule(settler, &reverse);
    suspicion->needs_order = is_last_read;
    suspicion_accuse(suspicion, rerun->outcomes->scheduled->test,
                     is_apart ? verdict_as(settler, RACE_LEAK, witness)
                              : witness_verdict(settler, witness),
                     witness, prior_before(settler, rerun, witness.write->name, point->seq));
}

static struct verdict *verdict_for(struct settler *settler, const struct interleaving *order,
                                   struct witness witness)
{
    return is_leftover(order, witness) ? verdict_as(settler, RACE_LEAK, witness)
                                       : witness_verdict(settler, witness);
}

static void accuse_of_change(struct settler *settler, const struct experiment *experiment,
                             const struct rerun *rerun, const struct access *point)
{
    const struct interleaving *order = experiment->context;
    const struct witness *first = order->witnesses.items;
    const struct access *filler = read_for_cache(rerun, *first, point);
    const struct access *last = point;
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        const struct access *own = rerun->outcomes[i].pause.point;
        last = own && own->seq > last->seq ? own : last;
    }
    struct suspicion *suspicion = suspicion_new(settler, &experiment->schedule, rerun);
    /* A reader that never ends would meet the real value as soon as the writer went on. */
    suspicion->hides_briefly = order->conflict == CONFLICT_OPEN && !settler->image->is_endless &&
                               last->kind == ACCESS_KIND_WRITE;
    VEC_EACH (witness, order->witnesses) {
        const struct access *write = write_in(rerun, order, *witness, point);
        if (witness == first || (write && !filler))
            suspicion_accuse(
                suspicion, rerun->outcomes->scheduled->test,
                filler ? verdict_as(settler, RACE_CACHED, *witness)
                       : verdict_for(settler, order, *witness),
                *witness,
                prior_before(settler, rerun, witness->write->name, (write ? write : point)->seq));
    }
    if (filler)
        suspicion_blind(suspicion, rerun, filler, true);
}

static bool has_step(const struct schedule *schedule, uint32_t group)
{
    VEC_EACH (step, schedule->steps) {
        if (step->group == group)
            return true;
    }
    return false;
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    struct interleaving *order = experiment->context;
    const struct access *point = rerun->first_point;
    order->was_kept = outcomes[0].pause.call && !rerun->gave_up;
    /* A writer that was kept waiting may have been needed, through a pipe or a flag. */
    order->frees_others |= rerun->gave_up && !rerun->execution.timed_out &&
                           !has_step(rerun->schedule, rerun->schedule->group_count - 1);
    VEC_EACH (witness, order->witnesses) {
        const char *resource = witness->write->name;
        const struct access *own = point ? touch_after(rerun, resource, point, true, false) : NULL;
        const struct access *other = own ? touch_after(rerun, resource, point, false, false) : NULL;
        if (order->conflict == CONFLICT_OPEN || (other && other->seq < own->seq))
            strand_of(order->strands, witness->write)->interleaves =
                strand_of(order->strands, witness->other)->interleaves = true;
        witness_verdict(settler, *witness)->orders_tried += order->conflict == CONFLICT_OPEN;
    }
    if (!point || !result_is_failure(outcomes[0].result))
        return;
    bool has_read_first = point->kind != ACCESS_KIND_WRITE;
    if (has_read_first && order->depth == 1)
        accuse_of_need(settler, experiment, rerun, point);
    if (!has_read_first || order->conflict == CONFLICT_OPEN ||
        strand_goes_on(order->stops[0].strand, order->stops[0].touch))
        accuse_of_change(settler, experiment, rerun, point);
}

/* ---- One depth after another ---- */

static size_t count_proven(struct settler *settler, const struct interleaving *order)
{
    size_t count = 0;
    VEC_EACH (witness, order->witnesses)
        count += witness_verdict(settler, *witness)->failures.count > 0;
    return count;
}

/* A deeper order would most likely fail through the proven race again. */
static bool is_needless(struct settler *settler, const struct experiment *experiment)
{
    const struct interleaving *order = experiment->context;
    bool is_asked_for = order->depth == 1 || order->depth <= settler->options->depth;
    return count_proven(settler, order) >= (is_asked_for ? order->witnesses.count : 1);
}

static struct experiment experiment_of(struct settler *settler, struct interleaving *order)
{
    struct witness witness = order->witnesses.items[0];
    bool is_apart = order->conflict == CONFLICT_APART;
    struct pairing pairing = races_pairing(settler->races, false);
    return (struct experiment){
        .schedule = interleaving_schedule(settler, order),
        .resource = witness.write->name,
        .description = DESCRIBE_ORDER(
            settler, "%s and %s met on %s", names_party(touch_party(witness.write, true)),
            names_party(touch_party(witness.other, true)), witness.write->name),
        .question = {witness_verdict(settler, witness), witness,
                     is_apart ? DOUBT_LOCK_SPAN
                              : pairs_judge(&pairing, witness.write, witness.other, true).doubt,
                     .is_clear_as_recorded = is_apart},
        .can_wait = is_needless,
        .conclude = conclude,
        .context = order};
}

/* Whether they were all quick, and none of their races has failed. */
static bool run_orders(struct settler *settler, interleaving_list *orders, unsigned depth)
{
    experiment_list experiments = {0};
    struct map repeated = {0};
    bool are_quick = !settler->image->is_endless;
    VEC_EACH (order, *orders) {
        struct experiment experiment = experiment_of(settler, order);
        are_quick &= experiment.schedule.slowest_party < MOST_NANOSECONDS_IN_TURN;
        VEC_PUSH(experiments, experiment);
        /* In a pool, the recorded threads may get other tasks. */
        const struct schedule *met = experiment.question.verdict->schedule;
        if (depth == 1 && met && met->flags & PLAN_BY_ARRIVAL && set_add(&repeated, met)) {
            experiment.schedule = (struct schedule){.flags = PLAN_PATIENT};
            schedule_append(&experiment.schedule, met);
            VEC_PUSH(experiments, experiment);
        }
    }
    map_free(&repeated);
    experiments_run_and_blame(settler, &experiments);
    VEC_EACH (order, *orders) {
        are_quick &= !count_proven(settler, order);
        if (order->frees_others)
            VEC_PUSH(experiments, experiment_of(settler, order));
    }
    experiments_run_and_blame(settler, &experiments);
    return are_quick;
}

/* ORDERS are all of DEPTH. A race gets that unless one of its own did not come about. */
static void note_depth(struct settler *settler, const interleaving_list *orders, unsigned depth)
{
    struct map spoilt = {0};
    VEC_EACH (order, *orders) {
        if (order->conflict != CONFLICT_OPEN || order->gates_late)
            continue;
        VEC_EACH (witness, order->witnesses) {
            struct verdict *verdict = witness_verdict(settler, *witness);
            if (!order->was_kept)
                set_add(&spoilt, verdict);
            if (verdict->depth + 1 >= depth)
                verdict->depth = map_get_of(&spoilt, verdict) ? depth - 1 : depth;
        }
    }
    map_free(&spoilt);
}

void settle_thread_failures(struct settler *settler)
{
    struct strands strands = {0};
    strands_find(&strands, settler);
    size_t spare = settler->image->tests.count ? 0 : SPARE_ORDERS;
    bool goes_deeper = true, are_quick = false;
    for (unsigned depth = 1; goes_deeper && depth <= DEEPEST; depth++) {
        interleaving_list orders = {0};
        bool is_asked_for = depth == 1 || depth <= settler->options->depth;
        size_t limit = is_asked_for ? SIZE_MAX : FEW_ORDERS + (are_quick ? spare : 0);
        bool is_whole = interleavings_find(settler, &strands, depth, limit, &orders);
        spare -= orders.count < spare ? orders.count : spare;
        /* Some orders of depth 2 cover no depth, but are the likeliest to fail. */
        are_quick = (is_whole || depth == 2) && run_orders(settler, &orders, depth);
        if (is_whole)
            note_depth(settler, &orders, depth);
        goes_deeper = is_whole && orders.count &&
                      (are_quick || depth == 1 || depth < settler->options->depth);
        interleavings_free(&orders);
    }
    strands_free(&strands);
}
