#include "patch/leftovers.h"

#include <string.h>

#include "patch/fallback.h"
#include "patch/set_up.h"
#include "patch/unseen.h"
#include "rerun/set_up_writes.h"

/* The mildest first. */
enum fate {
    FATE_UNDO,
    FATE_TRY,
    FATE_LOCK_ONLY, /* no reader is known to depend on it, but some may not have been seen */
    FATE_STAY
};

struct leftover {
    const struct crate *crate; /* NULL if no need concerns it */
    const char *program;
    const char *resource;
    enum fate fate;
    const char *reason;     /* for any fate but the first */
    const char *by_hand;    /* NULL if it is for the readers to set it themselves */
    bool is_read;           /* some test makes use of what it finds */
    bool is_set_up;         /* a test sets it for the whole suite */
    bool is_set_up_by_hand; /* with no Once, so the sources do not tell where */
    bool is_inherited;      /* or else it is unset until a test sets it */
    bool is_cached;
    const char *declared; /* the literal to make a set-up of, in place of undoing it; or NULL */
    text_list readers;    /* all that make use of what they find */
    text_list writers;    /* the tests that leave it */
    text_list on_trial;   /* the readers */
};

/* One leftover in one recorded process. */
struct hearing {
    struct leftover *leftover;
    const struct suite_record *record;
    const struct races *races;
    const struct history *history;
    const struct verdict *verdict; /* on its leak; NULL if it has none */
    struct arena *arena;
};

/* Whether FATE is the worst so far. */
static bool worsen(struct leftover *leftover, enum fate fate, const char *reason)
{
    if (fate <= leftover->fate)
        return false;
    leftover->fate = fate;
    leftover->reason = reason;
    leftover->by_hand = NULL;
    return true;
}

static void keep_for_unseen(struct leftover *leftover, const char *reason)
{
    if (worsen(leftover, FATE_LOCK_ONLY, reason))
        leftover->by_hand = "let `envrace fix` see every test: no filter, --all-features and "
                            "--include-ignored; or check those tests, and restore it yourself";
}

static bool lists(const text_list *list, const char *text)
{
    return texts_have(&(struct texts){list->items, list->count}, text);
}

static const char *where(const struct suite_record *record)
{
    return record->at_terminal ? "at a terminal" : "without a terminal";
}

static bool is_of(const struct races *races, const struct leftover *leftover)
{
    return !races->image->superseded && strcmp(races->image->executable, leftover->program) == 0;
}

static bool has_passed(const struct suite_record *record, const struct party *test)
{
    return test_has_ended(test) && !texts_have(&record->failures, test->name) &&
           !texts_have(&record->failures, "");
}

/* ---- Judging by the sources as they are ---- */

static void put_on_trial(const struct hearing *hearing, const char *test, const char *reason)
{
    worsen(hearing->leftover, FATE_TRY, reason);
    if (!lists(&hearing->leftover->on_trial, test))
        VEC_PUSH(hearing->leftover->on_trial, arena_text(hearing->arena, test));
}

static uint64_t value_found(const struct history *history, const struct touch *read)
{
    if (op_is_getenv(read->access->op))
        return read->access->value;
    uint64_t value = history->resting;
    VEC_EACH (touch, history->touches) {
        if ((*touch)->access->seq >= read->access->seq)
            break;
        value = touch_writes(*touch, false) ? (*touch)->access->value : value;
    }
    return value;
}

/* Whether READER, before any write of its own, found a changed value from the seq SINCE on. */
static bool got_leftover(const struct use *reader, uint32_t since)
{
    VEC_EACH (touch, reader->touches) {
        if (touch_writes(*touch, false))
            break;
        if ((*touch)->access->seq > since &&
            value_found(reader->history, *touch) != reader->history->resting)
            return true;
    }
    return false;
}

static bool suffers_from_it(const struct hearing *hearing, const char *test)
{
    for (size_t i = 0; hearing->verdict && i < hearing->verdict->failures.count; i++) {
        const struct failure *failure = &hearing->verdict->failures.items[i];
        if (failure->test && !failure->needs_leftover && strcmp(failure->test, test) == 0)
            return true;
    }
    return false;
}

static bool would_be_inherited(const struct history *history)
{
    return history->resting == history->initial && history->initial != VALUE_UNSET &&
           !is_kernel_resource(history->name);
}

/* Whether READER's only read of what it found is one that it ends by writing back. */
static bool only_saves(const struct use *reader)
{
    const touch_list *touches = &reader->touches;
    const struct touch *first = touches->items[0], *last = VEC_LAST(*touches);
    return touches->count > 2 && op_is_getenv(first->access->op) &&
           touch_writes(touches->items[1], false) && touch_writes(last, false) &&
           last->access->value == first->access->value;
}

static void hear_reader(const struct hearing *hearing, const struct use *reader, uint32_t since)
{
    const char *test = reader->test->name;
    if (!reader->dependence)
        return;
    bool got_it = got_leftover(reader, since), is_unlikely = reader->dependence->is_unlikely;
    hearing->leftover->is_read |= !is_unlikely && !only_saves(reader);
    if (!is_unlikely && !lists(&hearing->leftover->readers, test))
        VEC_PUSH(hearing->leftover->readers, arena_text(hearing->arena, test));
    if (got_it && suffers_from_it(hearing, test))
        return;
    /* That a reader makes no use of the value is a guess, which is enough for a lock alone. */
    enum fate if_harmed = is_unlikely || only_saves(reader) ? FATE_LOCK_ONLY : FATE_STAY;
    const char *fallback =
        got_it && !is_unlikely
            ? fallback_find(hearing->leftover->resource, hearing->leftover->is_cached,
                            hearing->races, reader->test, hearing->arena)
            : NULL;
    if (got_it && would_be_inherited(hearing->history))
        worsen(hearing->leftover, if_harmed,
               arena_format(hearing->arena,
                            "%s ran with what another test leaves behind, and would get your own "
                            "value instead",
                            test));
    else if (fallback)
        worsen(hearing->leftover, if_harmed, fallback);
    else if (!is_unlikely && (got_it || !has_passed(hearing->record, reader->test)))
        put_on_trial(hearing, test,
                     arena_format(hearing->arena,
                                  "%s was not seen to pass %s unless another test leaves it behind",
                                  test, where(hearing->record)));
}

static bool shows_every_reader(const struct suite_record *record, const struct leftover *leftover)
{
    if (!record->recording || record->report->lost_events)
        return false;
    VEC_EACH (races, record->recording->images) {
        if (is_of(*races, leftover) && (*races)->histories.are_cut)
            return false;
    }
    VEC_EACH (program, record->report->programs) {
        if (strcmp(program->path, leftover->program) == 0)
            return !program->filtered;
    }
    return false;
}

static void hear_unseen(const struct hearing *hearing, const char *first_writer)
{
    struct leftover *leftover = hearing->leftover;
    const char *reason =
        unseen_reader(hearing->arena, leftover->crate, hearing->races->image, hearing->history,
                      first_writer, would_be_inherited(hearing->history));
    if (reason)
        keep_for_unseen(leftover,
                        arena_format(hearing->arena, "%s, and that may need what %s leaves behind",
                                     reason, first_writer));
}

static void hear(const struct hearing *hearing)
{
    uint32_t since = UINT32_MAX;
    const char *first_writer = NULL;
    hearing->leftover->is_set_up_by_hand |= hearing->history->found_set_up_writes;
    hearing->leftover->is_inherited |= hearing->history->resting != VALUE_UNSET;
    VEC_EACH (each, hearing->history->uses) {
        const struct use *use = *each;
        hearing->leftover->is_set_up |= use->set_up != NULL;
        /* What only a failure leaves, no passing run has shown to anyone. */
        if (!use->leftover || texts_have(&hearing->record->failures, use->test->name))
            continue;
        VEC_PUSH(hearing->leftover->writers, arena_text(hearing->arena, use->test->name));
        if (!first_writer || strcmp(use->test->name, first_writer) < 0)
            first_writer = use->test->name;
        VEC_EACH (touch, use->touches) {
            if (touch_writes(*touch, false) && (*touch)->access->seq < since)
                since = (*touch)->access->seq;
        }
    }
    for (size_t i = 0; since != UINT32_MAX && i < hearing->history->uses.count; i++)
        hear_reader(hearing, hearing->history->uses.items[i], since);
    if (first_writer && hearing->leftover->crate &&
        shows_every_reader(hearing->record, hearing->leftover))
        hear_unseen(hearing, first_writer);
}

static const struct verdict *verdict_on(const struct recording *recording, enum race_kind kind,
                                        const struct leftover *leftover)
{
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->race_kind == kind && is_of((*verdict)->among, leftover) &&
            strcmp((*verdict)->resource, leftover->resource) == 0)
            return *verdict;
    }
    return NULL;
}

static bool is_needed(const struct verdict *verdict)
{
    for (size_t i = 0; verdict && i < verdict->failures.count; i++) {
        if (verdict->failures.items[i].needs_leftover)
            return true;
    }
    return false;
}

/* Only SETTLED has had the reruns that find set-ups, and any other would take them for leftovers.
 */
static void hear_with_set_ups(struct hearing hearing, const struct recording *settled)
{
    set_up_facts facts = {0};
    VEC_EACH (races, settled->images) {
        if (!facts.count && hearing.record->recording != settled && is_of(*races, hearing.leftover))
            facts = set_up_writes_in(*races, hearing.races->image);
    }
    struct histories own = {0};
    if (facts.count)
        histories_gather(&own, hearing.races->image, hearing.races->locksets, &facts);
    hearing.history =
        histories_find(facts.count ? &own : &hearing.races->histories, hearing.leftover->resource);
    if (hearing.history)
        hear(&hearing);
    histories_free(&own);
    VEC_FREE(facts);
}

static void judge_record(struct hearing hearing, const struct recording *settled)
{
    VEC_EACH (races, hearing.record->recording->images) {
        hearing.races = *races;
        if (is_of(*races, hearing.leftover))
            hear_with_set_ups(hearing, settled);
    }
}

/*
 * Where tests may need a leftover that their package declares for all of them, every test gets it
 * from the start. Any reader could have found it before, and each has a trial.
 */
static void consider_set_up(struct leftover *leftover, bool allows_trials, struct arena *arena)
{
    const char *value = leftover->fate > FATE_UNDO && leftover->crate && !leftover->is_inherited
                            ? set_up_declared_value(arena, leftover->crate, leftover->resource)
                            : NULL;
    if (value && !allows_trials)
        leftover->by_hand = "run `envrace fix --apply`, or run it in the package's folder, where "
                            "cargo sets the variable";
    if (!value || !allows_trials)
        return;
    leftover->declared = value;
    leftover->fate = FATE_TRY;
    leftover->on_trial.count = 0;
    VEC_EACH (reader, leftover->readers)
        VEC_PUSH(leftover->on_trial, *reader);
}

static void judge(struct leftover *leftover, const struct suite_records *records,
                  bool allows_trials, struct arena *arena)
{
    const struct verdict *verdict = verdict_on(records->both[0].recording, RACE_LEAK, leftover);
    leftover->is_cached = verdict_on(records->both[0].recording, RACE_CACHED, leftover);
    if (is_needed(verdict))
        worsen(leftover, FATE_STAY, "a test passes only with what another leaves behind");
    for (size_t i = 0; i < COUNT_OF(records->both); i++) {
        if (records->both[i].recording)
            judge_record((struct hearing){.leftover = leftover,
                                          .record = &records->both[i],
                                          .verdict = verdict,
                                          .arena = arena},
                         records->both[0].recording);
    }
    for (size_t i = 0; leftover->writers.count && i < COUNT_OF(records->both); i++) {
        if (!shows_every_reader(&records->both[i], leftover))
            keep_for_unseen(
                leftover,
                arena_format(arena,
                             "not every test of %s was recorded %s, and one may need what "
                             "another leaves behind",
                             path_base(leftover->program), where(&records->both[i])));
    }
    /* Reruns show what a reader destroys without the leftover, which a trial does not. */
    bool is_unsettled = verdict && (verdict->unfinished || verdict->kind == VERDICT_UNDECIDED);
    if (leftover->fate == FATE_TRY && (is_unsettled || !allows_trials)) {
        worsen(leftover, FATE_STAY,
               arena_format(arena, "%s; %s", leftover->reason,
                            is_unsettled ? "the reruns did not settle that either"
                                         : "--apply tries it"));
        leftover->by_hand = is_unsettled ? NULL : "run `envrace fix --apply`";
    }
    /* A leftover that stays has no trial, so nothing clears those readers. */
    if (leftover->fate == FATE_LOCK_ONLY && leftover->on_trial.count)
        leftover->fate = FATE_STAY;
    consider_set_up(leftover, allows_trials, arena);
}

static struct leftover *find(const struct leftovers *leftovers, const char *program,
                             const char *resource)
{
    VEC_EACH (leftover, leftovers->all) {
        if (strcmp((*leftover)->program, program) == 0 &&
            strcmp((*leftover)->resource, resource) == 0)
            return *leftover;
    }
    return NULL;
}

static struct leftover *add(struct leftovers *leftovers, const struct crate *crate,
                            const char *program, const char *resource)
{
    struct leftover *leftover = arena_allocate(&leftovers->arena, 1, sizeof *leftover);
    leftover->crate = crate;
    leftover->program = arena_text(&leftovers->arena, program);
    leftover->resource = arena_text(&leftovers->arena, resource);
    VEC_PUSH(leftovers->all, leftover);
    return leftover;
}

static bool is_due(const struct leftovers *leftovers, const struct need *need)
{
    return need->kind != RACE_MEMORY && need_can_be_met(need) &&
           !find(leftovers, need->program, need->resource);
}

bool leftovers_are_due(const struct leftovers *leftovers, const struct needs *needs)
{
    VEC_EACH (need, needs->all) {
        if (is_due(leftovers, *need))
            return true;
    }
    return false;
}

void leftovers_judge(struct leftovers *leftovers, const struct needs *needs,
                     const struct suite_records *records, bool allows_trials)
{
    struct arena *arena = &leftovers->arena;
    VEC_EACH (need, needs->all) {
        if (is_due(leftovers, *need))
            judge(add(leftovers, (*need)->crate, (*need)->program, (*need)->resource), records,
                  allows_trials, arena);
    }
    /* No need is made for these, but a lock for another race must not hold back their writers. */
    VEC_EACH (verdict, records->both[0].recording->verdicts) {
        const char *program = (*verdict)->among->image->executable;
        if (is_needed(*verdict) && !find(leftovers, program, (*verdict)->resource))
            judge(add(leftovers, NULL, program, (*verdict)->resource), records, allows_trials,
                  arena);
    }
}

bool leftovers_may_undo(const struct need *need, const char *resource,
                        const struct suite_records *records)
{
    struct leftovers own = {0};
    struct leftover *leftover = add(&own, need->crate, need->program, resource);
    judge(leftover, records, false, &own.arena);
    bool may = leftover->fate == FATE_UNDO && !leftover->is_set_up;
    leftovers_free(&own);
    return may;
}

void leftovers_rename(struct leftovers *leftovers, const char *program, const char *successor)
{
    VEC_EACH (leftover, leftovers->all) {
        if (strcmp((*leftover)->program, program) == 0)
            (*leftover)->program = arena_text(&leftovers->arena, successor);
    }
}

/* ---- Trials ---- */

bool leftovers_are_on_trial(const struct leftovers *leftovers)
{
    VEC_EACH (leftover, leftovers->all) {
        if ((*leftover)->fate == FATE_TRY)
            return true;
    }
    return false;
}

static const char *try_reader(const struct leftover *leftover, const char *reader,
                              const struct suite_record *record, struct arena *arena)
{
    bool passed = false;
    for (size_t i = 0; record->recording && i < record->recording->images.count; i++) {
        const struct races *races = record->recording->images.items[i];
        const struct party *test = is_of(races, leftover) ? image_test(races->image, reader) : NULL;
        if (!test || !has_passed(record, test))
            continue;
        passed = true;
        const char *fallback =
            leftover->declared
                ? NULL
                : fallback_find(leftover->resource, leftover->is_cached, races, test, arena);
        if (fallback)
            return fallback;
    }
    if (!passed && leftover->declared)
        return arena_format(arena, "%s does not pass %s if %s is set for all tests", reader,
                            where(record), leftover->resource);
    return passed ? NULL
                  : arena_format(arena, "%s does not pass %s unless another test leaves %s behind",
                                 reader, where(record), texts_resource(leftover->resource));
}

const char *leftovers_try(struct leftovers *leftovers, const struct suite_record *record)
{
    const char *first = NULL;
    VEC_EACH (leftover, leftovers->all) {
        VEC_EACH (reader, (*leftover)->on_trial) {
            const char *reason = (*leftover)->fate == FATE_TRY
                                     ? try_reader(*leftover, *reader, record, &leftovers->arena)
                                     : NULL;
            if (reason)
                worsen(*leftover, FATE_STAY, reason);
            first = first ? first : reason;
        }
    }
    return first;
}

/* ---- Acting on the fates ---- */

static const char *by_hand(const struct leftovers *leftovers, const struct leftover *leftover,
                           struct arena *arena)
{
    if (leftover->by_hand)
        return leftovers->are_for_advice ? NULL : leftover->by_hand;
    const char *resource = texts_resource(leftover->resource);
    const char *writer = leftover->writers.count ? leftover->writers.items[0] : NULL;
    VEC_EACH (other, leftover->writers)
        writer = writer && strcmp(writer, *other) == 0 ? writer : NULL;
    return arena_format(arena,
                        "set %s in each test that needs it, and put it back in %s; then run "
                        "`envrace fix` again",
                        resource, writer ? writer : "each that leaves it");
}

/* What no test leaves, or none reads, needs no guard. */
static void note_leavers(const struct leftover *leftover, struct need *need)
{
    bool is_left = false;
    VEC_EACH (part, need->parts) {
        part->leaves |=
            (leftover->is_read || need->kind == RACE_LEAK) && lists(&leftover->writers, part->test);
        is_left |= part->leaves;
    }
    need->put_back &= is_left && !leftover->is_set_up && leftover->fate < FATE_LOCK_ONLY;
}

static void spare_writers(const struct leftovers *leftovers, const struct leftover *leftover,
                          struct need *need, struct arena *arena)
{
    VEC_EACH (writer, leftover->writers) {
        if (need_locks_test(need, *writer))
            need_give_up(need,
                         arena_format(arena,
                                      "a lock could hold %s back, and later tests may need "
                                      "what it leaves in %s",
                                      *writer, texts_resource(leftover->resource)),
                         by_hand(leftovers, leftover, arena));
    }
}

void leftovers_protect(const struct leftovers *leftovers, struct needs *needs)
{
    VEC_EACH (each, needs->all) {
        struct need *need = *each;
        const struct leftover *own =
            need->kind == RACE_MEMORY ? NULL : find(leftovers, need->program, need->resource);
        if (own)
            note_leavers(own, need);
        bool stays = own && own->fate >= FATE_LOCK_ONLY;
        need->keeps_leftover = stays || (own && own->is_set_up_by_hand);
        need->declared = own && !stays ? own->declared : NULL;
        need->put_back &= !need->declared;
        if (stays && (own->fate == FATE_STAY || need->kind == RACE_LEAK))
            need_give_up(need, own->reason, by_hand(leftovers, own, &needs->arena));
        VEC_EACH (leftover, leftovers->all) {
            if ((*leftover)->fate == FATE_STAY && strcmp((*leftover)->program, need->program) == 0)
                spare_writers(leftovers, *leftover, need, &needs->arena);
        }
    }
}

void leftovers_free(struct leftovers *leftovers)
{
    VEC_EACH (leftover, leftovers->all) {
        VEC_FREE((*leftover)->on_trial);
        VEC_FREE((*leftover)->readers);
        VEC_FREE((*leftover)->writers);
    }
    VEC_FREE(leftovers->all);
    arena_free(&leftovers->arena);
}
