#include "rerun/blame/hiding.h"

#include "rerun/blame/companions.h"
#include "rerun/harness.h"

enum {
    MOST_PROBES = 3, /* of one party, which may be flaky */
    MOST_WIDENINGS = 32
};

/* ---- How many reads are shown it ---- */

static const struct schedule *order_of(const struct suspicion *suspicion)
{
    return suspicion_needs_value(suspicion) ? &suspicion->harmless : &suspicion->forced;
}

static uint64_t reader_of(const struct scheduled_party *party)
{
    return party->lineage ? party->lineage : reader_of_test(party->test);
}

/* A victim that needs a value has failed without it in the forced order, which hid nothing. */
static struct precedent wanted_for(const struct suspicion *suspicion, const struct accused *accused,
                                   uint64_t reader)
{
    return (struct precedent){reader, accused->resource, accused->prior.source,
                              suspicion_needs_value(suspicion)};
}

static uint32_t group_of(const struct schedule *order, const struct scheduled_party *party)
{
    return order->flags & PLAN_BY_ARRIVAL ? (uint32_t)(party - order->parties.items) : party->group;
}

static bool *companions_for(const struct suspicion *suspicion, const struct accused *accused)
{
    return companions_of(suspicion, (size_t)(accused - suspicion->hidden.items));
}

/* If a companion is hidden from GROUP read by read, ACCUSED must keep in step with it. */
static bool has_counted_companion(const struct suspicion *suspicion, const struct accused *accused,
                                  uint32_t group)
{
    const struct schedule *order = order_of(suspicion);
    bool *along = companions_for(suspicion, accused), has_one = false;
    VEC_EACH (other, suspicion->hidden) {
        if (other == accused || !along[other - suspicion->hidden.items])
            continue;
        VEC_EACH (party, order->parties) {
            struct precedent wanted = wanted_for(suspicion, other, reader_of(party));
            has_one |= group_of(order, party) == group &&
                       precedent_reads(suspicion->precedents, wanted) &&
                       !precedent_is_whole(suspicion->precedents, wanted);
        }
    }
    free(along);
    return has_one;
}

/* Whether a thread outside the order would be shown a value with no precedent. */
static bool is_barred(const struct suspicion *suspicion, const struct accused *accused)
{
    bool *along = companions_for(suspicion, accused), has_bar = false;
    VEC_EACH (other, suspicion->hidden) {
        const struct prior_value *prior = &other->prior;
        struct precedent wanted = {ANY_READER, other->resource, prior->source, true};
        for (size_t i = 0; along[other - suspicion->hidden.items] && i < prior->bystander_count;
             i++)
            has_bar |= !precedent_calls(suspicion->precedents, wanted, prior->bystanders[i]);
    }
    free(along);
    return has_bar;
}

static uint32_t reads_allowed(const struct suspicion *suspicion, const struct accused *accused,
                              const struct scheduled_party *party)
{
    uint64_t reader = reader_of(party);
    /* Parties that are chosen as they arrive need not be the threads that the schedule names. */
    if (party->group != NO_GROUP &&
        precedent_is_whole(suspicion->precedents, wanted_for(suspicion, accused, reader)) &&
        !has_counted_companion(suspicion, accused, group_of(order_of(suspicion), party)))
        return ALL_READS;
    VEC_EACH (allowance, accused->allowances) {
        if (allowance->reader == reader)
            return allowance->reads;
    }
    return 0;
}

/* The tests of a group run side by side, and so are all shown the same. */
static uint32_t reads_allowed_in(const struct suspicion *suspicion, const struct accused *accused,
                                 uint32_t group)
{
    const struct schedule *order = order_of(suspicion);
    uint32_t fewest = ALL_READS;
    bool has_reader = false;
    VEC_EACH (party, order->parties) {
        if (group_of(order, party) != group ||
            (!party->lineage && !precedent_reads(suspicion->precedents,
                                                 wanted_for(suspicion, accused, reader_of(party)))))
            continue;
        uint32_t reads = reads_allowed(suspicion, accused, party);
        fewest = reads < fewest ? reads : fewest;
        has_reader = true;
    }
    return has_reader && !is_barred(suspicion, accused) ? fewest : 0;
}

static bool has_other_change(const struct suspicion *suspicion, const struct accused *accused)
{
    VEC_EACH (change, suspicion->changes) {
        if (strcmp(change->resource, accused->resource) != 0)
            return true;
    }
    return false;
}

/* Whoever fills a cache does so for all, so anyone's read is a precedent. A walk or a child would
 * find the writer's other changes beside the prior value, as no plain run does. */
static bool may_blind(const struct suspicion *suspicion, const struct accused *accused)
{
    struct precedent wanted = wanted_for(suspicion, accused, ANY_READER);
    wanted.may_have_failed = true;
    return precedent_fills(suspicion->precedents, wanted, suspicion->blind_place) &&
           (suspicion->blind.point == POINT_READ || !has_other_change(suspicion, accused));
}

void hiding_append(const struct suspicion *suspicion, const bool *hides, struct schedule *schedule)
{
    const struct schedule *order = order_of(suspicion);
    bool is_blind = suspicion->blind.ordinal;
    schedule_append(schedule, order);
    schedule->flags |= is_blind ? PLAN_BLIND : PLAN_CONTROL;
    schedule->flags |= suspicion->hides_briefly ? PLAN_BRIEF : 0;
    schedule->blind = suspicion->blind;
    bool *all = companions_complete(suspicion, hides);
    VEC_EACH (accused, suspicion->hidden) {
        if (!all[accused - suspicion->hidden.items] || (is_blind && !may_blind(suspicion, accused)))
            continue;
        VEC_PUSH(schedule->hidden, (struct hidden){accused->resource, accused->prior.shared_writes,
                                                   accused->spares_names});
        for (uint32_t group = 0; !is_blind && group < order->group_count; group++)
            VEC_PUSH(schedule->sights, (struct sight){group, accused->resource,
                                                      reads_allowed_in(suspicion, accused, group)});
    }
    free(all);
}

static bool reads_for_a_victim(const struct suspicion *suspicion,
                               const struct scheduled_party *party)
{
    VEC_EACH (victim, suspicion->victims) {
        VEC_EACH (culprit, victim->culprits) {
            const struct party *other = culprit->witness.other->test;
            if (scheduled_party_is(party, victim->test) ||
                (other && scheduled_party_is(party, other->name)))
                return true;
        }
    }
    return party->lineage;
}

bool hiding_is_full(const struct suspicion *suspicion)
{
    const struct schedule *order = order_of(suspicion);
    VEC_EACH (accused, suspicion->hidden) {
        if (suspicion->blind.ordinal)
            return may_blind(suspicion, accused);
        if (!companions_is_in_play(suspicion, (size_t)(accused - suspicion->hidden.items)))
            continue;
        VEC_EACH (party, order->parties) {
            if (reads_for_a_victim(suspicion, party) &&
                reads_allowed_in(suspicion, accused, group_of(order, party)) != ALL_READS)
                return false;
        }
    }
    return true;
}

/* ---- Looking for precedents ---- */

/* PARTY comes first, as it may in a plain run. Other tests are left out, and other threads wait. */
static void probe(struct settler *settler, const struct schedule *order,
                  const struct scheduled_party *party)
{
    uint64_t reader = reader_of(party);
    void **was_probed = map_place(&settler->probed, &reader, sizeof reader);
    if (*was_probed || party->group == NO_GROUP)
        return;
    struct schedule schedule = {0};
    if (party->lineage) {
        schedule_append(&schedule, order);
        schedule.flags = 0;
        schedule.steps.count = 0;
        schedule_run_to_end(&schedule, party->group);
    } else {
        schedule_add_turn(&schedule, image_test(settler->image, party->test));
    }
    bool has_passed = false;
    for (int runs = 0; runs < MOST_PROBES && !has_passed; runs++) {
        struct rerun *rerun = settler_run(settler, &schedule, 1, LIMIT_SHORT);
        has_passed = rerun && rerun_result(rerun, party->test) == RESULT_PASSED;
        runs += rerun && rerun->execution.timed_out ? MOST_PROBES : 0;
        settler_release(settler, rerun);
    }
    schedule_free(&schedule);
    *was_probed = settler;
    if (!has_passed && !party->lineage && settler->stop == RUN_MADE)
        set_add_key(&settler->fails_alone, &reader, sizeof reader);
}

/* One party's reads in one control. */
struct tally {
    uint32_t known;   /* the first so many have a precedent */
    bool has_unknown; /* one after those has none */
    bool is_withheld; /* and one after those found another's change */
};

/* Reads of the party's own change are not counted, here or in the library. */
static struct tally tally_reads(const struct suspicion *suspicion, const struct accused *accused,
                                const contact_list *contacts, const struct outcome *outcome)
{
    const struct party *party = outcome->party;
    struct precedent wanted =
        wanted_for(suspicion, accused,
                   outcome->scheduled->lineage ? ANY_READER : reader_of(outcome->scheduled));
    struct tally tally = {0};
    uint32_t writes = 0, calls_to_come = 0;
    bool is_own = false;
    VEC_EACH (contact, *contacts) {
        const struct access *access = contact->access;
        bool is_shared = writes < accused->prior.shared_writes;
        writes += contact->tries_to_write;
        if (is_shared || !party || (party != access->test && party != &access->thread->self))
            continue;
        if (contact->writes)
            is_own = !is_own || contact->source != wanted.source;
        if (contact->writes || is_own)
            continue;
        uint32_t calls = access->calls ? access->calls : 1;
        uint32_t most = precedent_calls(suspicion->precedents, wanted, access_signature(access));
        tally.has_unknown |= !most;
        tally.is_withheld |= tally.has_unknown && contact->source != wanted.source;
        tally.known += tally.has_unknown ? 0 : calls;
        /* A loop that has failed in its first turn would else gain one turn in each control. */
        bool ends_in_loop = !tally.has_unknown && contact->source != wanted.source && most > calls;
        calls_to_come = ends_in_loop ? most - calls : 0;
    }
    tally.known += is_own ? 0 : calls_to_come;
    return tally;
}

/* Python reads its own copy of the environment, so its reads cannot be counted. There, a test that
 * also writes is shown the prior value only if nothing suggests that it could skip that write. */
static struct tally tally_unseen(const struct suspicion *suspicion, struct precedent wanted,
                                 struct tally tally)
{
    if (precedent_may_skip_write(suspicion->precedents, wanted))
        return (struct tally){.has_unknown = true, .is_withheld = true};
    return tally.known ? (struct tally){.known = ALL_READS} : tally;
}

static void allow(struct accused *accused, uint64_t reader, uint32_t reads)
{
    VEC_EACH (allowance, accused->allowances) {
        if (allowance->reader == reader) {
            allowance->reads = reads > allowance->reads ? reads : allowance->reads;
            return;
        }
    }
    VEC_PUSH(accused->allowances, (struct allowance){reader, reads});
}

static void widen_for_party(struct settler *settler, const struct suspicion *suspicion,
                            struct accused *accused, const contact_list *contacts,
                            const struct outcome *outcome)
{
    const struct scheduled_party *party = outcome->scheduled;
    uint64_t reader = reader_of(party);
    struct precedent wanted = wanted_for(suspicion, accused, reader);
    if (reads_allowed(suspicion, accused, party) == ALL_READS)
        return;
    struct tally tally = tally_reads(suspicion, accused, contacts, outcome);
    bool is_unseen = settler->image->harness->reads_unseen &&
                     resource_is_variable(accused->resource) && !party->lineage;
    const struct use *use =
        party->lineage
            ? NULL
            : settler_use(settler, image_test(settler->image, party->test), accused->resource);
    bool writes = party->lineage || (use && use->writes);
    bool uses = use || precedent_reads(suspicion->precedents, wanted);
    if (!suspicion_needs_value(suspicion) &&
        (tally.has_unknown || is_unseen || (uses && !writes))) {
        probe(settler, order_of(suspicion), party);
        tally = tally_reads(suspicion, accused, contacts, outcome);
    }
    if (reads_allowed(suspicion, accused, party) == ALL_READS)
        return;
    if (is_unseen)
        tally = tally_unseen(suspicion, wanted, tally);
    allow(accused, reader, tally.known);
    /* That a test fails by itself explains its failure as well as a control would. */
    if (suspicion_needs_value(suspicion))
        accused->is_withheld |= tally.is_withheld && !tally.known;
    else if (!map_get(&settler->fails_alone, &reader, sizeof reader))
        accused->is_withheld |= tally.is_withheld;
}

static uint64_t all_reads_allowed(const struct suspicion *suspicion, const struct accused *accused)
{
    uint64_t sum = 0;
    for (uint32_t group = 0; group < order_of(suspicion)->group_count; group++)
        sum += reads_allowed_in(suspicion, accused, group);
    return sum;
}

static bool widen_blindness(struct settler *settler, struct suspicion *suspicion)
{
    struct accused *accused = &suspicion->hidden.items[0];
    if (may_blind(suspicion, accused))
        return false;
    VEC_EACH (party, order_of(suspicion)->parties) {
        if (!may_blind(suspicion, accused))
            probe(settler, order_of(suspicion), party);
    }
    accused->is_withheld = !may_blind(suspicion, accused);
    return !accused->is_withheld;
}

bool hiding_widen(struct settler *settler, struct suspicion *suspicion, const bool *hides,
                  const struct rerun *control)
{
    if (suspicion->blind.ordinal)
        return widen_blindness(settler, suspicion);
    bool has_grown = false, may_grow = suspicion->widenings < MOST_WIDENINGS;
    bool *all = companions_complete(suspicion, hides);
    VEC_EACH (accused, suspicion->hidden) {
        if (!all[accused - suspicion->hidden.items] || !control->image)
            continue;
        uint64_t before = 0;
        VEC_EACH (sight, control->schedule->sights)
            before += sight->resource == accused->resource ? sight->reads : 0;
        contact_list contacts = contacts_of(control->image, &control->histories, accused->resource);
        /* The thread may work for a victim, and may never have done so before the change. */
        VEC_EACH (party, order_of(suspicion)->parties) {
            if (is_barred(suspicion, accused) && reads_for_a_victim(suspicion, party))
                probe(settler, order_of(suspicion), party);
        }
        accused->is_withheld = is_barred(suspicion, accused);
        for (size_t i = 0; i < control->schedule->parties.count; i++)
            widen_for_party(settler, suspicion, accused, &contacts, &control->outcomes[i]);
        VEC_FREE(contacts);
        bool grows = all_reads_allowed(suspicion, accused) > before;
        accused->is_withheld = grows ? !may_grow : accused->is_withheld;
        has_grown |= grows;
    }
    free(all);
    suspicion->widenings += has_grown;
    return has_grown && may_grow;
}
