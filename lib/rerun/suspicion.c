#include "rerun/suspicion.h"

struct suspicion *suspicion_new(struct settler *settler, const struct schedule *forced,
                                const struct rerun *rerun)
{
    struct suspicion *suspicion = must_allocate(1, sizeof *suspicion);
    schedule_append(&suspicion->forced, forced);
    suspicion->precedents = &settler->precedents;
    suspicion->hangs = rerun->execution.timed_out;
    VEC_EACH (harm, rerun->harms)
        *map_place(&suspicion->damagers, &harm->test, sizeof harm->test) = suspicion;
    VEC_PUSH(settler->suspicions, suspicion);
    return suspicion;
}

void suspicion_free(struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        VEC_FREE(victim->culprits);
        free(victim->quote.text);
    }
    VEC_FREE(suspicion->victims);
    map_free(&suspicion->damagers);
    VEC_EACH (accused, suspicion->hidden)
        VEC_FREE(accused->allowances);
    VEC_FREE(suspicion->hidden);
    schedule_free(&suspicion->forced);
    schedule_free(&suspicion->harmless);
    free(suspicion);
}

void suspicion_accuse(struct suspicion *suspicion, const char *test, struct verdict *verdict,
                      struct witness witness, struct prior_value prior)
{
    size_t hidden = 0, at = 0;
    while (hidden < suspicion->hidden.count &&
           strcmp(suspicion->hidden.items[hidden].resource, verdict->resource) != 0)
        hidden++;
    if (hidden == suspicion->hidden.count)
        VEC_PUSH(suspicion->hidden,
                 (struct accused){.resource = verdict->resource, .prior = prior});
    /* Other tests in the process could make the writes that lead to the prior value. */
    suspicion->is_alone |= prior.source != SOURCE_INHERITED;
    while (at < suspicion->victims.count && suspicion->victims.items[at].test != test)
        at++;
    if (at == suspicion->victims.count)
        VEC_PUSH(suspicion->victims,
                 (struct victim){.test = test,
                                 .did_damage = map_get(&suspicion->damagers, &test, sizeof test),
                                 .odds = 1});
    VEC_PUSH(suspicion->victims.items[at].culprits,
             (struct culprit){.verdict = verdict, .witness = witness, .hidden = hidden});
}

void suspicion_single_out(struct settler *settler, const struct suspicion *suspicion,
                          const struct victim *victim)
{
    struct suspicion *single = must_allocate(1, sizeof *single);
    *single = (struct suspicion){.blind = suspicion->blind,
                                 .blind_place = suspicion->blind_place,
                                 .precedents = suspicion->precedents,
                                 .hides_briefly = suspicion->hides_briefly,
                                 .seeks_new_races = suspicion->seeks_new_races,
                                 .hangs = suspicion->hangs};
    schedule_append(&single->forced, &suspicion->forced);
    schedule_append(&single->harmless, &suspicion->harmless);
    VEC_EACH (culprit, victim->culprits)
        suspicion_accuse(single, victim->test, culprit->verdict, culprit->witness,
                         suspicion->hidden.items[culprit->hidden].prior);
    VEC_EACH (own, single->victims)
        own->did_damage = victim->did_damage;
    VEC_PUSH(settler->suspicions, single);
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
