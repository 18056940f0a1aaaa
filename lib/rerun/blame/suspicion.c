#include "rerun/blame/suspicion.h"

#include "rerun/worlds/harms.h"

static void note_change(struct suspicion *suspicion, const char *resource,
                        const struct touch *write, struct prior_value prior)
{
    VEC_EACH (change, suspicion->changes) {
        if (change->writer == write->test && strcmp(change->resource, resource) == 0)
            return;
    }
    if (write->test)
        VEC_PUSH(suspicion->changes,
                 (struct change){write->test, resource, write->access->seq, prior});
}

static void note_changes(struct settler *settler, struct suspicion *suspicion,
                         const struct rerun *rerun)
{
    VEC_EACH (party, suspicion->forced.parties) {
        const struct party *test = party->lineage ? NULL : image_test(settler->image, party->test);
        for (size_t i = 0; test && i < settler_uses(settler, test)->count; i++) {
            const struct use *use = settler_uses(settler, test)->items[i];
            const struct touch *write = first_write_among(&use->touches);
            if (write)
                note_change(suspicion, use->history->name, write,
                            prior_of(settler, rerun, use->history->name));
        }
    }
}

struct suspicion *suspicion_new(struct settler *settler, const struct schedule *forced,
                                const struct rerun *rerun)
{
    struct suspicion *suspicion = must_allocate(1, sizeof *suspicion);
    schedule_append(&suspicion->forced, forced);
    if (rerun->schedule->parties.count > forced->parties.count)
        schedule_append(&suspicion->process, rerun->schedule);
    suspicion->precedents = &settler->precedents;
    suspicion->hangs = rerun->execution.timed_out;
    VEC_EACH (harm, rerun->harms)
        set_add(&suspicion->damagers, harm->test);
    note_changes(settler, suspicion, rerun);
    VEC_PUSH(settler->raised, suspicion);
    return suspicion;
}

void suspicion_free(struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        VEC_FREE(victim->culprits);
        VEC_FREE(victim->causes);
        free(victim->quote.text);
    }
    VEC_FREE(suspicion->victims);
    map_free(&suspicion->damagers);
    VEC_EACH (accused, suspicion->hidden)
        VEC_FREE(accused->allowances);
    VEC_FREE(suspicion->hidden);
    VEC_FREE(suspicion->changes);
    schedule_free(&suspicion->forced);
    schedule_free(&suspicion->crowd);
    schedule_free(&suspicion->process);
    schedule_free(&suspicion->harmless);
    free(suspicion);
}

size_t suspicion_find_hidden(const struct suspicion *suspicion, const char *resource)
{
    size_t hidden = 0;
    while (hidden < suspicion->hidden.count &&
           strcmp(suspicion->hidden.items[hidden].resource, resource) != 0)
        hidden++;
    return hidden;
}

size_t suspicion_add_hidden(struct suspicion *suspicion, const char *resource,
                            struct prior_value prior)
{
    size_t hidden = suspicion_find_hidden(suspicion, resource);
    if (hidden == suspicion->hidden.count)
        VEC_PUSH(suspicion->hidden, (struct accused){.resource = resource, .prior = prior});
    /* Other tests in the process could make the writes that lead to the prior value. */
    suspicion->is_alone |= prior.source != SOURCE_INHERITED;
    return hidden;
}

void suspicion_accuse(struct suspicion *suspicion, const char *test, struct verdict *verdict,
                      struct witness witness, struct prior_value prior)
{
    size_t hidden = suspicion_add_hidden(suspicion, verdict->resource, prior), at = 0;
    suspicion->accused_count = suspicion->hidden.count;
    /* It may be a set-up, or a write that the recording lacks. */
    note_change(suspicion, verdict->resource, witness.write, prior);
    while (at < suspicion->victims.count && suspicion->victims.items[at].test != test)
        at++;
    if (at == suspicion->victims.count)
        VEC_PUSH(suspicion->victims,
                 (struct victim){.test = test,
                                 .did_damage = map_get_of(&suspicion->damagers, test),
                                 .odds = 1});
    VEC_PUSH(suspicion->victims.items[at].culprits,
             (struct culprit){.verdict = verdict, .witness = witness, .hidden = hidden});
}

void suspicion_blind(struct suspicion *suspicion, const struct rerun *rerun,
                     const struct access *read, bool by_thread)
{
    suspicion->blind = step_after(NULL, read, suspicion->hidden.items[0].resource, by_thread);
    suspicion->blind_place = cache_place(rerun->locksets, read);
}

struct suspicion *suspicion_single_out(const struct suspicion *suspicion,
                                       const struct victim *victim)
{
    struct suspicion *single = must_allocate(1, sizeof *single);
    *single = (struct suspicion){.blind = suspicion->blind,
                                 .blind_place = suspicion->blind_place,
                                 .precedents = suspicion->precedents,
                                 .hides_briefly = suspicion->hides_briefly,
                                 .seeks_new_races = suspicion->seeks_new_races,
                                 .is_deep = suspicion->is_deep,
                                 .hangs = suspicion->hangs};
    schedule_append(&single->forced, &suspicion->forced);
    schedule_append(&single->harmless, &suspicion->harmless);
    VEC_EACH (change, suspicion->changes)
        VEC_PUSH(single->changes, *change);
    VEC_EACH (culprit, victim->culprits)
        suspicion_accuse(single, victim->test, culprit->verdict, culprit->witness,
                         suspicion->hidden.items[culprit->hidden].prior);
    VEC_EACH (own, single->victims)
        own->did_damage = victim->did_damage;
    return single;
}

bool suspicion_is_open(const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN)
            return true;
    }
    return false;
}

void victim_quote(const struct settler *settler, struct victim *victim, const struct rerun *rerun)
{
    free(victim->quote.text);
    victim->quote = quote_failure(settler->image, rerun, victim->test);
}

void victim_note_failure(struct settler *settler, struct victim *victim, const struct rerun *rerun)
{
    if (victim->has_failed_again) {
        rerun_keep_repeated(rerun, victim->test, &victim->damage);
        return;
    }
    victim->has_failed_again = true;
    victim_quote(settler, victim, rerun);
    victim->damage = rerun_damage_by(rerun, victim->test, &settler->image->model->arena);
    const struct party *test = victim->test ? image_test(settler->image, victim->test) : NULL;
    victim->doubt = rerun->execution.hindrance.what ? worlds_doubt(&settler->worlds, test) : NULL;
    victim->changes_files = rerun->execution.changes_files;
    victim->hangs =
        rerun_result(rerun, victim->test) == RESULT_UNENDED && rerun->execution.timed_out;
}

void victim_leave_unexplained(const struct victim *victim, const char *reason)
{
    bool has_mark = false;
    VEC_EACH (culprit, victim->culprits)
        has_mark |= culprit->matters;
    VEC_EACH (culprit, victim->culprits) {
        if (has_mark && !culprit->matters)
            continue;
        culprit->verdict->reason = NULL; /* no other is as pressing */
        culprit->verdict->unexplained = true;
        verdict_leave_open(culprit->verdict, culprit->witness, DOUBT_POSSIBLE_READ, reason);
    }
}

bool victim_is_known(const struct victim *victim, const struct culprit *culprit)
{
    const struct failure *known = verdict_failure(culprit->verdict, victim->test);
    return known && (known->damage.count || !victim->did_damage);
}

bool suspicion_knows(const struct suspicion *suspicion, const struct victim *victim,
                     const struct culprit *culprit)
{
    return suspicion->seeks_new_races && !victim->did_damage ? culprit->verdict->failures.count
                                                             : victim_is_known(victim, culprit);
}
