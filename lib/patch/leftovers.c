#include "patch/leftovers.h"

#include <string.h>

#include "patch/lock_module.h"
#include "report/finding.h"

/* The mildest first. */
enum fate {
    FATE_UNDO,
    FATE_TRY,
    FATE_LOCK_ONLY, /* no reader is known to depend on it, but some may not have been seen */
    FATE_STAY
};

struct reader {
    const char *test;
    text_list inherited; /* what it read of the user's own environment, with the leftover */
};

struct leftover {
    const char *program;
    const char *resource;
    enum fate fate;
    const char *reason; /* for any fate but the first */
    bool is_set_up;     /* a test sets it for the whole suite */
    text_list writers;  /* the tests that leave it */
    VEC(struct reader) on_trial;
};

/* One leftover in one recorded process. */
struct hearing {
    struct leftover *leftover;
    const struct suite_record *record;
    const struct history *history;
    const struct verdict *verdict; /* on its leak; NULL if it has none */
    struct arena *arena;
};

static void worsen(struct leftover *leftover, enum fate fate, const char *reason)
{
    if (fate > leftover->fate) {
        leftover->fate = fate;
        leftover->reason = reason;
    }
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

/* ---- What a test reads of the user's own environment ---- */

static bool is_guards_read(const struct races *races, const struct access *read)
{
    struct touch touch = touch_of_access(read);
    struct report_access described = describe_touch(races->locksets, &touch, false, true);
    for (size_t i = 0; i < described.depth; i++) {
        if (described.stack[i].function && strstr(described.stack[i].function, LOCK_MODULE_NAME))
            return true;
    }
    return false;
}

static bool reads_inherited(const struct races *races, const struct resource *resource,
                            const char *test)
{
    const struct history *history = histories_find(&races->histories, resource->name);
    const struct party *party = image_test(races->image, test);
    if (!party || strcmp(resource->name, RESOURCE_UMASK) == 0)
        return false;
    VEC_EACH (each, resource->accesses) {
        const struct access *access = *each;
        if (access->test == party && access->kind == ACCESS_KIND_READ &&
            (!op_is_getenv(access->op) ||
             (access->value != VALUE_UNSET && (!history || access->value == history->initial))) &&
            !is_guards_read(races, access))
            return true;
    }
    return false;
}

static void note_inherited(struct leftover *leftover, const struct races *races,
                           struct arena *arena)
{
    VEC_EACH (reader, leftover->on_trial) {
        VEC_EACH (resource, races->image->resources) {
            if (reads_inherited(races, *resource, reader->test))
                VEC_PUSH(reader->inherited, arena_text(arena, (*resource)->name));
        }
    }
}

/* ---- Judging by the sources as they are ---- */

static void put_on_trial(const struct hearing *hearing, const char *test, const char *reason)
{
    worsen(hearing->leftover, FATE_TRY, reason);
    VEC_EACH (reader, hearing->leftover->on_trial) {
        if (strcmp(reader->test, test) == 0)
            return;
    }
    VEC_PUSH(hearing->leftover->on_trial,
             (struct reader){.test = arena_text(hearing->arena, test)});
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

/* The umask leads to no file or server of the user's. */
static bool would_be_inherited(const struct history *history)
{
    return history->resting == history->initial && history->initial != VALUE_UNSET &&
           strcmp(history->name, RESOURCE_UMASK) != 0;
}

static void hear_reader(const struct hearing *hearing, const struct use *reader, uint32_t since)
{
    const char *test = reader->test->name;
    if (!reader->dependence)
        return;
    bool got_it = got_leftover(reader, since);
    if (got_it && suffers_from_it(hearing, test))
        return;
    if (got_it && would_be_inherited(hearing->history))
        worsen(hearing->leftover, FATE_STAY,
               arena_format(hearing->arena,
                            "%s ran with what another test leaves behind, and would get your own "
                            "value instead; have it set what it needs",
                            test));
    else if (!reader->dependence->is_unlikely &&
             (got_it || !has_passed(hearing->record, reader->test)))
        put_on_trial(hearing, test,
                     arena_format(hearing->arena,
                                  "%s was not seen to pass %s unless another test leaves it behind",
                                  test, where(hearing->record)));
}

static void hear(const struct hearing *hearing)
{
    uint32_t since = UINT32_MAX;
    VEC_EACH (each, hearing->history->uses) {
        const struct use *use = *each;
        hearing->leftover->is_set_up |= use->set_up != NULL;
        /* What only a failure leaves, no passing run has shown to anyone. */
        if (!use->leftover || texts_have(&hearing->record->failures, use->test->name))
            continue;
        VEC_PUSH(hearing->leftover->writers, arena_text(hearing->arena, use->test->name));
        VEC_EACH (touch, use->touches) {
            if (touch_writes(*touch, false) && (*touch)->access->seq < since)
                since = (*touch)->access->seq;
        }
    }
    for (size_t i = 0; since != UINT32_MAX && i < hearing->history->uses.count; i++)
        hear_reader(hearing, hearing->history->uses.items[i], since);
}

static const struct verdict *verdict_on_leak(const struct recording *recording,
                                             const struct leftover *leftover)
{
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->race_kind == RACE_LEAK && is_of((*verdict)->among, leftover) &&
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

static void judge_record(struct hearing hearing)
{
    struct leftover *leftover = hearing.leftover;
    VEC_EACH (races, hearing.record->recording->images) {
        hearing.history = is_of(*races, leftover)
                              ? histories_find(&(*races)->histories, leftover->resource)
                              : NULL;
        if (hearing.history)
            hear(&hearing);
    }
}

static void prepare_trial(struct leftover *leftover, const struct suite_record *record,
                          struct arena *arena)
{
    for (size_t i = 0; record->recording && i < record->recording->images.count; i++) {
        if (is_of(record->recording->images.items[i], leftover))
            note_inherited(leftover, record->recording->images.items[i], arena);
    }
}

static void judge(struct leftover *leftover, const struct suite_records *records,
                  bool allows_trials, struct arena *arena)
{
    const struct verdict *verdict = verdict_on_leak(records->both[0].recording, leftover);
    if (is_needed(verdict))
        worsen(leftover, FATE_STAY, "a test passes only with what another leaves behind");
    for (size_t i = 0; i < COUNT_OF(records->both); i++) {
        if (records->both[i].recording)
            judge_record((struct hearing){leftover, &records->both[i], NULL, verdict, arena});
    }
    /* Reruns show what a reader destroys without the leftover, which a trial does not. */
    bool is_unsettled = verdict && (verdict->unfinished || verdict->kind == VERDICT_UNDECIDED);
    if (leftover->fate == FATE_TRY && (is_unsettled || !allows_trials))
        worsen(leftover, FATE_STAY,
               arena_format(arena, "%s; %s", leftover->reason,
                            is_unsettled ? "the reruns did not settle that either"
                                         : "--apply tries it"));
    for (size_t i = 0; leftover->writers.count && i < COUNT_OF(records->both); i++) {
        if (!shows_every_reader(&records->both[i], leftover))
            worsen(leftover, leftover->on_trial.count ? FATE_STAY : FATE_LOCK_ONLY,
                   arena_format(arena,
                                "not every test of %s was recorded %s, and one may need what "
                                "another leaves behind",
                                path_base(leftover->program), where(&records->both[i])));
        if (leftover->fate == FATE_TRY)
            prepare_trial(leftover, &records->both[i], arena);
    }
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

static struct leftover *add(struct leftovers *leftovers, const char *program, const char *resource)
{
    struct leftover *leftover = arena_allocate(&leftovers->arena, 1, sizeof *leftover);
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
            judge(add(leftovers, (*need)->program, (*need)->resource), records, allows_trials,
                  arena);
    }
    /* No need is made for these, but a lock for another race must not hold back their writers. */
    VEC_EACH (verdict, records->both[0].recording->verdicts) {
        const char *program = (*verdict)->among->image->executable;
        if (is_needed(*verdict) && !find(leftovers, program, (*verdict)->resource))
            judge(add(leftovers, program, (*verdict)->resource), records, allows_trials, arena);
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

static const char *try_reader(const struct leftover *leftover, const struct reader *reader,
                              const struct suite_record *record, struct arena *arena)
{
    bool passed = false;
    for (size_t i = 0; record->recording && i < record->recording->images.count; i++) {
        const struct races *races = record->recording->images.items[i];
        const struct party *test =
            is_of(races, leftover) ? image_test(races->image, reader->test) : NULL;
        if (!test || !has_passed(record, test))
            continue;
        passed = true;
        VEC_EACH (resource, races->image->resources) {
            const char *name = (*resource)->name;
            if (!lists(&reader->inherited, name) && reads_inherited(races, *resource, reader->test))
                return arena_format(arena,
                                    "%s falls back on your own value of %s unless another test "
                                    "leaves %s behind",
                                    reader->test, texts_resource(name),
                                    texts_resource(leftover->resource));
        }
    }
    return passed ? NULL
                  : arena_format(arena, "%s does not pass %s unless another test leaves %s behind",
                                 reader->test, where(record), texts_resource(leftover->resource));
}

const char *leftovers_try(struct leftovers *leftovers, const struct suite_record *record)
{
    const char *first = NULL;
    VEC_EACH (leftover, leftovers->all) {
        VEC_EACH (reader, (*leftover)->on_trial) {
            const char *reason = (*leftover)->fate == FATE_TRY
                                     ? try_reader(*leftover, reader, record, &leftovers->arena)
                                     : NULL;
            if (reason)
                worsen(*leftover, FATE_STAY, reason);
            first = first ? first : reason;
        }
    }
    return first;
}

/* ---- Acting on the fates ---- */

static void spare_writers(const struct leftover *leftover, struct need *need, struct arena *arena)
{
    VEC_EACH (part, need->parts) {
        if (need_can_be_met(need) && lists(&leftover->writers, part->test))
            need_give_up(need, arena_format(arena,
                                            "a lock could hold %s back, and later tests may need "
                                            "what it leaves in %s",
                                            part->test, texts_resource(leftover->resource)));
    }
}

void leftovers_protect(const struct leftovers *leftovers, struct needs *needs)
{
    VEC_EACH (each, needs->all) {
        struct need *need = *each;
        const struct leftover *own =
            need->kind == RACE_MEMORY ? NULL : find(leftovers, need->program, need->resource);
        if (own && (own->is_set_up || own->fate >= FATE_LOCK_ONLY))
            need->put_back = false;
        need->keeps_leftover = own && own->fate >= FATE_LOCK_ONLY;
        if (need->keeps_leftover && (own->fate == FATE_STAY || need->kind == RACE_LEAK))
            need_give_up(need, own->reason);
        VEC_EACH (leftover, leftovers->all) {
            if ((*leftover)->fate == FATE_STAY && strcmp((*leftover)->program, need->program) == 0)
                spare_writers(*leftover, need, &needs->arena);
        }
    }
}

void leftovers_free(struct leftovers *leftovers)
{
    VEC_EACH (leftover, leftovers->all) {
        VEC_EACH (reader, (*leftover)->on_trial)
            VEC_FREE(reader->inherited);
        VEC_FREE((*leftover)->on_trial);
        VEC_FREE((*leftover)->writers);
    }
    VEC_FREE(leftovers->all);
    arena_free(&leftovers->arena);
}
