#include "rerun/verdict.h"

#include "analysis/model/script_lines.h"

static struct arena *arena_of(const struct verdict *verdict)
{
    return &verdict->among->image->model->arena;
}

void verdict_note_meeting(struct verdict *verdict, struct witness witness,
                          const struct schedule *schedule)
{
    if (!verdict->met && !verdict->failures.count)
        verdict->schedule = schedule_keep(arena_of(verdict), schedule);
    verdict->met = true;
    VEC_PUSH(verdict->witnesses, witness);
}

void verdict_leave_open(struct verdict *verdict, struct witness witness, enum doubt doubt,
                        const char *reason)
{
    if (verdict->reason && (doubt != DOUBT_NONE || verdict->doubt == DOUBT_NONE))
        return;
    verdict->reason = arena_text(arena_of(verdict), reason);
    verdict->doubt = doubt;
    verdict->open = witness;
}

void verdict_note_stray(struct verdict *verdict, const struct party *test)
{
    VEC_EACH (known, verdict->strays) {
        if (*known == test)
            return;
    }
    VEC_PUSH(verdict->strays, test);
}

void verdict_note_guard(struct verdict *verdict, const char *guard)
{
    if (!verdict->guard)
        verdict->guard = arena_text(arena_of(verdict), guard);
}

void verdict_note_failure(struct verdict *verdict, struct failure failure, struct witness witness,
                          const struct schedule *schedule)
{
    bool is_worst = !verdict->failures.count || failure.damage.count;
    VEC_EACH (earlier, verdict->failures)
        is_worst &= !earlier->damage.count;
    struct failure *known = verdict_failure(verdict, failure.test);
    if (known && !is_worst) {
        known->damage = known->damage.count ? known->damage : failure.damage;
        return;
    }
    if (known)
        *known = failure;
    else
        VEC_PUSH(verdict->failures, failure);
    VEC_PUSH(verdict->witnesses, witness);
    if (!is_worst)
        return;
    /* The report and a replay go by the first. */
    verdict->schedule = schedule_keep(arena_of(verdict), schedule);
    VEC_LAST(verdict->witnesses) = verdict->witnesses.items[0];
    verdict->witnesses.items[0] = witness;
    *verdict_failure(verdict, failure.test) = verdict->failures.items[0];
    verdict->failures.items[0] = failure;
}

struct failure *verdict_failure(const struct verdict *verdict, const char *test)
{
    VEC_EACH (failure, verdict->failures) {
        if (!test || !failure->test ? test == failure->test : strcmp(test, failure->test) == 0)
            return failure;
    }
    return NULL;
}

bool verdict_knows_worst(const struct verdict *verdict, const char *test)
{
    const struct failure *failure = verdict_failure(verdict, test);
    return failure && (failure->damage.count || !failure->changes_files);
}

/* Calls that were seen to meet cannot be explained away by what a rerun fails to repeat. */
static bool was_observed(const struct race *race)
{
    const struct pair *pair = race ? &race->pairs.items[0] : NULL;
    return pair && pair->observed && race->state == PAIR_RACING &&
           (race->kind == RACE_MEMORY || (!pair->by_thread && race->kind != RACE_LEAK));
}

void verdict_conclude(struct verdict *verdict, const struct race *race)
{
    if (verdict->met || verdict->failures.count) {
        verdict->kind = VERDICT_CONFIRMED;
        verdict->latent = !verdict->failures.count && !verdict->reason &&
                          race_kind_concerns_value(verdict->race_kind);
        verdict->doubt = DOUBT_NONE;
        verdict->guard = NULL;
        verdict->unexplained &= !verdict->failures.count;
        verdict->reason = verdict->failures.count ? NULL : verdict->reason;
        return;
    }
    if (was_observed(race))
        verdict_leave_open(verdict, (struct witness){0}, DOUBT_NONE,
                           "it happened in the recorded run, but no rerun could repeat it");
    if (verdict->reason) {
        verdict->kind = VERDICT_UNDECIDED;
        verdict->guard = NULL;
        if (verdict->open.write)
            VEC_PUSH(verdict->witnesses, verdict->open);
    } else if (race || (verdict->race_kind == RACE_CACHED && verdict->met_possibly)) {
        verdict->kind =
            verdict->guard && !verdict->met_possibly ? VERDICT_GUARDED : VERDICT_UNNOTICED;
    }
}

void verdict_free(struct verdict *verdict)
{
    VEC_FREE(verdict->failures);
    VEC_FREE(verdict->witnesses);
    VEC_FREE(verdict->cleared);
    VEC_FREE(verdict->strays);
}

struct touch *touch_unrecorded(const struct touch *like, const struct sighting *sighting)
{
    const struct party *test = sighting->test;
    struct arena *arena = &test->head->image->model->arena;
    struct access access = {
        .record = like->access->record,
        .thread = test->head,
        .test = test,
        .name = arena_text(arena, sighting->name),
        .frames = arena_copy(arena, sighting->frames, sighting->depth, sizeof(uint64_t)),
        .depth = (uint32_t)sighting->depth,
        .seq = like->access->seq,
        .index = ACCESS_UNRECORDED,
        .calls = 1,
        .kind = access_kind_of(sighting->op),
        .op = (uint8_t)sighting->op,
        .flags = sighting->op == like->access->op ? like->access->flags : 0,
        .value = sighting->value};
    struct touch touch = {.access = arena_copy(arena, &access, 1, sizeof access),
                          .name = access.name,
                          .test = test,
                          .expected = {like->expected[0], like->expected[1]},
                          .doubt = like->doubt == DOUBT_CACHED ? DOUBT_CACHED : DOUBT_NONE};
    return arena_copy(arena, &touch, 1, sizeof touch);
}

/* ADDRESS of SEEN's image, where RECORDED has the same module; else 0. */
static uint64_t as_recorded(const struct image *recorded, const struct access *seen,
                            uint64_t address)
{
    if (script_lines_frame(recorded->model, address - 1))
        return address;
    const struct module *own = image_module(seen->thread->image, address - 1, seen->seq);
    VEC_EACH (module, recorded->modules) {
        if (own && module->file == own->file)
            return address - own->record->bias + module->record->bias;
    }
    return 0;
}

struct touch *touch_as_seen(const struct touch *like, const struct touch *seen)
{
    const struct image *recorded = like->access->thread->image;
    const struct access *access = seen->access;
    uint64_t frames[RECORD_MAX_FRAMES];
    struct sighting sighting = {.test =
                                    access->test ? image_test(recorded, access->test->name) : NULL,
                                .name = seen->name,
                                .op = access->op,
                                .value = access->value == VALUE_UNSET ? VALUE_UNSET : VALUE_UNKNOWN,
                                .frames = frames};
    for (size_t i = 0; i < access->depth; i++) {
        frames[sighting.depth] = as_recorded(recorded, access, access->frames[i]);
        sighting.depth += frames[sighting.depth] != 0;
    }
    return sighting.test ? touch_unrecorded(like, &sighting) : NULL;
}
