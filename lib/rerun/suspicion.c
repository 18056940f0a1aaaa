#include "rerun/suspicion.h"

struct suspicion *suspicion_new(struct settler *settler, const struct schedule *forced,
                                const struct rerun *rerun)
{
    struct suspicion *suspicion = must_allocate(1, sizeof *suspicion);
    schedule_append(&suspicion->forced, forced);
    suspicion->hangs = rerun->execution.timed_out;
    VEC_PUSH(settler->suspicions, suspicion);
    return suspicion;
}

void suspicion_free(struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        VEC_FREE(victim->culprits);
        free(victim->message);
    }
    VEC_FREE(suspicion->victims);
    VEC_FREE(suspicion->hidden);
    schedule_free(&suspicion->forced);
    schedule_free(&suspicion->harmless);
    free(suspicion);
}

void suspicion_accuse(struct suspicion *suspicion, const char *test, struct verdict *verdict,
                      struct witness witness, uint32_t set_up_writes)
{
    size_t hidden = 0, at = 0;
    while (hidden < suspicion->hidden.count &&
           strcmp(suspicion->hidden.items[hidden].resource, verdict->resource) != 0)
        hidden++;
    if (hidden == suspicion->hidden.count)
        VEC_PUSH(suspicion->hidden, (struct hidden){verdict->resource, set_up_writes});
    while (at < suspicion->victims.count && suspicion->victims.items[at].test != test)
        at++;
    if (at == suspicion->victims.count)
        VEC_PUSH(suspicion->victims, (struct victim){.test = test, .odds = 1});
    VEC_PUSH(suspicion->victims.items[at].culprits,
             (struct culprit){verdict, witness, hidden, false});
}

void suspicion_single_out(struct settler *settler, const struct suspicion *suspicion,
                          const struct victim *victim)
{
    struct suspicion *single = must_allocate(1, sizeof *single);
    *single = (struct suspicion){.blind = suspicion->blind,
                                 .hides_briefly = suspicion->hides_briefly,
                                 .seeks_new_races = suspicion->seeks_new_races,
                                 .hangs = suspicion->hangs};
    schedule_append(&single->forced, &suspicion->forced);
    schedule_append(&single->harmless, &suspicion->harmless);
    VEC_EACH (culprit, victim->culprits)
        suspicion_accuse(single, victim->test, culprit->verdict, culprit->witness,
                         suspicion->hidden.items[culprit->hidden].set_up_writes);
    VEC_PUSH(settler->suspicions, single);
}

bool suspicion_knows(const struct suspicion *suspicion, const struct victim *victim,
                     const struct culprit *culprit)
{
    return suspicion->seeks_new_races ? culprit->verdict->failures.count
                                      : verdict_blames(culprit->verdict, victim->test);
}

uint32_t rerun_writes_before(const struct rerun *rerun, const char *resource, uint32_t seq)
{
    const struct resource *named = rerun->image ? image_resource(rerun->image, resource) : NULL;
    uint32_t writes = 0;
    for (size_t i = 0; named && i < named->accesses.count; i++) {
        const struct access *access = named->accesses.items[i];
        writes += access->seq < seq && access->kind == ACCESS_KIND_WRITE;
    }
    return writes;
}

uint32_t rerun_set_up_writes(const struct rerun *rerun, const char *resource)
{
    const struct history *history = histories_find(&rerun->histories, resource);
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct touch *touch = history->touches.items[i];
        if (touch->test && touch->access->kind == ACCESS_KIND_WRITE && !touch_is_set_up(touch))
            return rerun_writes_before(rerun, resource, touch->access->seq);
    }
    return 0;
}
