#include "rerun/experiment.h"

#include "rerun/harness.h"

enum {
    MOST_PARTIES = 192,
    MOST_MISFITS = 256,         /* in a row, before a process is taken to be full */
    START_NANOSECONDS = 200000, /* of one test, beyond what it took in the recording */

    /* Sharing a process spares a start of some milliseconds, but those that do run one after
     * another. Where starts take longer, so may they. */
    PACK_NANOSECONDS = 30000000,
    STARTS_PER_PACK = 8,

    SLOW_WEIGHT = 250000000 /* nothing else is kept waiting for so much */
};

typedef VEC(struct experiment *) pack;

/* What the experiments of one process have taken up. */
struct claims {
    struct map tests;
    struct map left_changed; /* histories */
    struct map at_risk;      /* those that a failure or a race could leave changed */
    size_t parties;
    uint64_t weight;
};

static bool needs_own_process(const struct experiment *experiment)
{
    bool has_thread = false;
    VEC_EACH (party, experiment->schedule.parties)
        has_thread |= party->lineage != 0;
    return has_thread || experiment->is_alone || experiment->expects_hang ||
           experiment->patience > 1 || experiment->schedule.flags & PLAN_BLIND;
}

static uint64_t weight_of(const struct experiment *experiment)
{
    return experiment->schedule.slowest_party +
           experiment->schedule.parties.count * START_NANOSECONDS;
}

static bool fits(struct settler *settler, const struct claims *claims,
                 const struct experiment *first, const struct experiment *experiment)
{
    const struct schedule *schedule = &experiment->schedule;
    if (schedule->flags != first->schedule.flags || experiment->goes_first != first->goes_first ||
        needs_own_process(experiment) || claims->parties + schedule->parties.count > MOST_PARTIES ||
        claims->weight + weight_of(experiment) >
            PACK_NANOSECONDS + STARTS_PER_PACK * settler_time_before_tests(settler))
        return false;
    VEC_EACH (party, schedule->parties) {
        const struct party *test = image_test(settler->image, party->test);
        if (map_get_of(&claims->tests, test))
            return false;
        VEC_EACH (use, *settler_uses(settler, test)) {
            if (map_get_of(&claims->left_changed, (*use)->history) ||
                ((*use)->writes && map_get_of(&claims->at_risk, (*use)->history)))
                return false;
        }
    }
    return true;
}

static void claim(struct settler *settler, struct claims *claims,
                  const struct experiment *experiment)
{
    claims->parties += experiment->schedule.parties.count;
    claims->weight += weight_of(experiment);
    VEC_EACH (party, experiment->schedule.parties) {
        const struct party *test = image_test(settler->image, party->test);
        set_add(&claims->tests, test);
        VEC_EACH (use, *settler_uses(settler, test)) {
            if ((*use)->leftover)
                set_add(&claims->left_changed, (*use)->history);
            if ((*use)->writes && (!experiment->is_tidy || experiment->schedule.hidden.count))
                set_add(&claims->at_risk, (*use)->history);
        }
    }
}

/* Move into TAKEN the first of WAITING, and the later ones that can share its process. */
static void take_pack(struct settler *settler, struct experiment **waiting, size_t count,
                      pack *taken)
{
    struct claims claims = {0};
    const struct rerun_harness *harness = rerun_harness_of(settler->image);
    const struct experiment *first = waiting[0];
    bool is_shared = !needs_own_process(first) && !(harness && harness->limits_orders);
    for (size_t i = 0, misfits = 0; i < count && misfits < MOST_MISFITS && (!i || is_shared); i++) {
        if (!waiting[i])
            continue;
        if (i && !fits(settler, &claims, first, waiting[i])) {
            misfits++;
            continue;
        }
        misfits = 0;
        if (is_shared)
            claim(settler, &claims, waiting[i]);
        VEC_PUSH(*taken, waiting[i]);
        waiting[i] = NULL;
    }
    map_free(&claims.tests);
    map_free(&claims.left_changed);
    map_free(&claims.at_risk);
}

static void note_order(struct settler *settler, const struct experiment *experiment,
                       const struct outcome *outcomes)
{
    struct settle_options *options = settler->options;
    for (size_t i = 0; experiment->description && i < experiment->schedule.parties.count; i++) {
        const char *test = outcomes[i].scheduled->test;
        if (test && strcmp(test, options->only_test) == 0) {
            VEC_PUSH(options->orders,
                     (struct order_tried){experiment->description, outcomes[i].result});
            break;
        }
    }
}

/* The first experiment with a test that did not end. */
static size_t first_unended(struct experiment *const *experiments, size_t count,
                            const struct outcome *outcome)
{
    for (size_t i = 0; i + 1 < count; i++) {
        for (size_t left = experiments[i]->schedule.parties.count; left > 0; left--, outcome++) {
            if (outcome->result == RESULT_UNENDED || outcome->result == RESULT_NOT_RUN)
                return i;
        }
    }
    return count - 1;
}

/* One list of experiments, while it runs. */
struct packs {
    struct settler *settler;
    VEC(pack) all;
    uint64_t weight_left;
    size_t quick_left;
    struct court *court;
};

static void strike_off(struct packs *packs, const struct experiment *experiment)
{
    packs->weight_left -= weight_of(experiment);
    packs->settler->workload.orders_left--;
    packs->settler->workload.left -= weight_of(experiment);
}

static void run_pack(struct packs *packs, struct experiment *const *experiments, size_t count)
{
    if (!count)
        return;
    struct settler *settler = packs->settler;
    struct schedule whole = {0};
    for (size_t i = 0; i < count; i++)
        schedule_append(&whole, &experiments[i]->schedule);
    const struct experiment *first = experiments[0];
    settler->resource = first->resource;
    struct rerun *rerun = settler_run(settler, &whole, first->patience ? first->patience : 1,
                                      first->expects_hang || count > 1 ? LIMIT_SHORT : LIMIT_SURE);
    bool splits = rerun && !rerun->is_whole && count > 1;
    size_t culprit = splits ? first_unended(experiments, count, rerun->outcomes) : 0;
    for (size_t i = 0, party = 0; rerun && !splits && i < count; i++) {
        note_order(settler, experiments[i], rerun->outcomes + party);
        experiments[i]->is_alone |= count == 1;
        experiments[i]->is_concluded = true;
        experiments[i]->conclude(settler, experiments[i], rerun, rerun->outcomes + party);
        VEC_EACH (suspicion, settler->raised)
            VEC_PUSH(packs->court->waiting, *suspicion);
        settler->raised.count = 0;
        party += experiments[i]->schedule.parties.count;
        strike_off(packs, experiments[i]);
        settler->workload.done += weight_of(experiments[i]);
    }
    settler_release(settler, rerun);
    schedule_free(&whole);
    if (splits) {
        run_pack(packs, experiments, culprit);
        run_pack(packs, experiments + culprit, 1);
        run_pack(packs, experiments + culprit + 1, count - culprit - 1);
    }
}

static bool is_quick(const pack *own)
{
    uint64_t weight = 0;
    VEC_EACH (experiment, *own)
        weight += weight_of(*experiment);
    return weight < SLOW_WEIGHT;
}

static void run_listed_pack(void *context, size_t index)
{
    struct packs *packs = context;
    pack *own = &packs->all.items[index];
    struct court *court = is_quick(own) ? packs->court : NULL;
    size_t count = 0;
    VEC_EACH (experiment, *own) {
        if ((*experiment)->can_wait && (*experiment)->can_wait(packs->settler, *experiment))
            strike_off(packs, *experiment);
        else
            own->items[count++] = *experiment;
    }
    run_pack(packs, own->items, count);
    /* Suspicions that are tried together share processes, so it is worth a short wait for more. A
     * slow one would also keep the next from their turn. */
    if (court && packs->weight_left > SLOW_WEIGHT)
        court->sit(packs->settler, court);
    if (court && !--packs->quick_left && packs->weight_left && !court->waiting.count &&
        court->meanwhile)
        court->meanwhile(court->context);
}

/* The slowest first, so that the quick ones fill the time that those leave idle. */
static int compare_packs(const void *left, const void *right)
{
    const struct experiment *a = ((const pack *)left)->items[0],
                            *b = ((const pack *)right)->items[0];
    int order = COMPARE(b->goes_first, a->goes_first);
    order =
        order ? order : COMPARE(weight_of(b) / PACK_NANOSECONDS, weight_of(a) / PACK_NANOSECONDS);
    return order ? order : COMPARE(a, b);
}

void experiments_run_before(struct settler *settler, experiment_list *experiments,
                            struct court *court)
{
    pack waiting = {0};
    struct packs packs = {.settler = settler, .court = court};
    VEC_EACH (experiment, *experiments) {
        if (!settler->races->tests_overlap && settler->image->harness->tests_overlap)
            experiment->schedule.flags |= PLAN_IN_TURN;
        settler->workload.orders_left++;
        settler->workload.left += weight_of(experiment);
        packs.weight_left += weight_of(experiment);
        VEC_PUSH(waiting, experiment);
    }
    for (size_t next = 0; next < waiting.count && settler->stop == RUN_MADE; next++) {
        if (!waiting.items[next])
            continue;
        VEC_PUSH(packs.all, (pack){0});
        take_pack(settler, waiting.items + next, waiting.count - next, &VEC_LAST(packs.all));
        packs.quick_left += is_quick(&VEC_LAST(packs.all));
    }
    VEC_SORT(packs.all, compare_packs);
    tasks_run(settler->tasks, packs.all.count, run_listed_pack, &packs);
    VEC_EACH (each, packs.all)
        VEC_FREE(*each);
    VEC_FREE(packs.all);
    VEC_EACH (experiment, *experiments) {
        const struct question *question = &experiment->question;
        if (question->verdict && !experiment->is_concluded && settler->stop != RUN_MADE &&
            (settler->stop == RUN_OUT_OF_TIME || !question->is_clear_as_recorded))
            settler_leave_untried(settler, question->verdict, question->witness, question->doubt);
        schedule_free(&experiment->schedule);
    }
    VEC_FREE(*experiments);
    VEC_FREE(waiting);
}

void experiments_run(struct settler *settler, experiment_list *experiments)
{
    experiments_run_before(settler, experiments, NULL);
}

void experiments_add_turns(experiment_list *experiments, struct experiment like,
                           const struct party *first, const struct party *second)
{
    schedule_add_turn(&like.schedule, first);
    if (second)
        schedule_add_turn(&like.schedule, second);
    VEC_PUSH(*experiments, like);
}

void experiments_add_crowds(const struct settler *settler, experiment_list *experiments,
                            struct experiment like, const struct party *paused, struct step step,
                            party_list *crowd)
{
    for (size_t next = 0; next < crowd->count;) {
        VEC_PUSH(*experiments, like);
        struct schedule *schedule = &VEC_LAST(*experiments).schedule;
        if (paused)
            schedule_add_step(schedule, schedule_add_party(schedule, NEW_GROUP, paused), step);
        uint32_t group = schedule->group_count++;
        for (size_t room = most_in_crowd(settler->image); room && next < crowd->count; room--)
            schedule_add_party(schedule, group, crowd->items[next++]);
        schedule_run_to_end(schedule, group);
        if (paused)
            schedule_run_to_end(schedule, 0);
    }
    VEC_FREE(*crowd);
}
