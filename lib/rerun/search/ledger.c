#include "rerun/search/ledger.h"

#include "analysis/races/leak.h"

enum {
    /* Once so many orders have failed in all, and so many one test through one proven race, other
     * orders that have that race too are let be. That leaves doubts, so it must be worth it. */
    MANY_FAILURES = 32,
    MOST_ORDERS_CHARGED = 4,

    /* For a test to show that it is one more victim of a race that has one. A slower one gets one.
     */
    TRIES_AS_VICTIM = 8,
    SLOW_NANOSECONDS = 100000000
};

void ledger_free(struct ledger *ledger)
{
    VEC_EACH (script, ledger->scripts->all)
        VEC_FREE(ledger_account(ledger, *script)->charges);
    VEC_FREE(ledger->open_rounds);
    map_free(&ledger->entries);
    map_free(&ledger->accounts);
    map_free(&ledger->first_charges);
    arena_free(&ledger->arena);
}

struct account *ledger_account(struct ledger *ledger, const struct script *script)
{
    return map_need_of(&ledger->accounts, script, sizeof(struct account));
}

struct entry *ledger_view(struct ledger *ledger, const struct script *reader, uint64_t key)
{
    uint64_t both[] = {(uintptr_t)reader, key};
    return map_need(&ledger->entries, both, sizeof both, sizeof(struct entry));
}

static const struct touch *touch_of(const struct meeting *meeting)
{
    return call_touch(meeting->call, meeting->resource);
}

static struct entry *entry_with(struct ledger *ledger, const struct meeting *meeting,
                                const struct script *writer)
{
    bool is_child = touch_of(meeting)->access->kind == ACCESS_KIND_CHILD;
    uint64_t key[] = {(uintptr_t)meeting->call->script, (uintptr_t)writer,
                      2 * (meeting->resource + UINT64_C(1)) + is_child};
    return map_need(&ledger->entries, key, sizeof key, sizeof(struct entry));
}

struct entry *ledger_pair(struct ledger *ledger, const struct meeting *meeting)
{
    return entry_with(ledger, meeting, meeting->write->script);
}

void ledger_note_read(struct ledger *ledger, const struct meeting *meeting)
{
    entry_with(ledger, meeting, NULL)->has_met = true;
}

enum race_kind meeting_kind(const struct meeting *meeting)
{
    /* A set-up is meant to be left, so it only races with a test that has a value of its own. */
    bool replaces_own =
        meeting->write->set_up && meeting->call->script->usage[meeting->resource] & USAGE_WRITES;
    if (meeting->write->is_leftover && meeting->writer_has_ended && !replaces_own)
        return RACE_LEAK;
    return touch_of(meeting)->access->kind == ACCESS_KIND_CHILD ? RACE_INHERIT : RACE_VALUE;
}

struct witness meeting_witness(const struct meeting *meeting)
{
    return (struct witness){call_touch(meeting->write, meeting->resource), touch_of(meeting),
                            false};
}

struct verdict *meeting_verdict(const struct scripts *scripts, const struct meeting *meeting,
                                enum race_kind kind)
{
    return settler_verdict(scripts->settler, kind, scripts_history(scripts, meeting->resource));
}

void ledger_charge(struct ledger *ledger, unsigned round, const struct script *victim,
                   const struct verdict *verdict, uint32_t resource)
{
    unsigned *first = map_need(&ledger->first_charges, &resource, sizeof resource, sizeof *first);
    *first = *first ? *first : round;
    struct account *account = ledger_account(ledger, victim);
    VEC_EACH (charge, account->charges) {
        if (charge->verdict == verdict) {
            charge->orders++;
            return;
        }
    }
    VEC_PUSH(account->charges, (struct charge){verdict, resource, 1});
}

/* ---- What is worth a rerun ---- */

static bool is_open(const struct ledger *ledger, unsigned round)
{
    VEC_EACH (open, ledger->open_rounds) {
        if (*open == round)
            return true;
    }
    return false;
}

bool ledger_awaits_blame(const struct ledger *ledger, const struct view *view)
{
    for (size_t i = 0; i < view->meeting_count; i++) {
        const unsigned *first =
            map_get(&ledger->first_charges, &view->meetings[i].resource, sizeof(uint32_t));
        if (first && is_open(ledger, *first))
            return true;
    }
    return false;
}

static bool is_asked_for(const struct ledger *ledger, const struct meeting *meeting)
{
    const struct settler *settler = ledger->scripts->settler;
    const struct script *reader = meeting->call->script;
    /* A reader that also writes can make the writer fail. */
    const struct script *writer =
        reader->usage[meeting->resource] & USAGE_WRITES ? meeting->write->script : reader;
    return settler_wants_history(settler, scripts_history(ledger->scripts, meeting->resource)) &&
           settler_wants_tests(settler, reader->test, writer->test);
}

static bool is_failing(const struct ledger *ledger, const struct meeting *meeting)
{
    const struct scripts *scripts = ledger->scripts;
    return meeting_verdict(scripts, meeting, meeting_kind(meeting))->failures.count ||
           (touch_of(meeting)->is_unlikely &&
            settler_resource_fails(scripts->settler, scripts_history(scripts, meeting->resource)));
}

bool ledger_is_moot(const struct ledger *ledger, const struct view *view)
{
    for (size_t i = 0; i < view->meeting_count; i++) {
        if (!is_failing(ledger, &view->meetings[i]))
            return false;
    }
    return view->meeting_count;
}

/* Once a race fails one test, only those that just read are still worth listing. */
static bool can_tell_more(struct ledger *ledger, const struct view *view,
                          const struct meeting *meeting)
{
    if (!is_failing(ledger, meeting) || (view->lock && !ledger_pair(ledger, meeting)->has_met))
        return true;
    const struct settle_options *options = ledger->scripts->settler->options;
    const struct verdict *verdict =
        meeting_verdict(ledger->scripts, meeting, meeting_kind(meeting));
    const struct party *reader = view->reader->test;
    if (view->depth > 1 || view->reader->usage[meeting->resource] & USAGE_WRITES ||
        verdict_knows_worst(verdict, reader->name))
        return false;
    const struct entry *reads = entry_with(ledger, meeting, NULL);
    bool is_thorough =
        options->only_test || options->depth || verdict_blames(verdict, reader->name);
    if (touch_is_possible(touch_of(meeting)) ||
        (!is_thorough && party_recorded_time(reader) > SLOW_NANOSECONDS))
        return !reads->has_met && !is_open(ledger, reads->round);
    return is_thorough || reads->times_planned < TRIES_AS_VICTIM;
}

static bool is_in_question(struct ledger *ledger, const struct view *view,
                           const struct meeting *meeting)
{
    return (view->ends_at_meeting ? !meeting->writer_has_ended : !meeting->call->writes) &&
           is_asked_for(ledger, meeting) && can_tell_more(ledger, view, meeting);
}

static bool meets_on(const struct view *view, uint32_t resource)
{
    for (size_t i = 0; i < view->meeting_count; i++) {
        if (view->meetings[i].resource == resource)
            return true;
    }
    return false;
}

/* A proven race that would only fail one of VIEW's tests yet again, or NULL. Where every test
 * writes every variable, there are thousands of such views, and each would need its controls. */
static const struct verdict *drowning_race(struct ledger *ledger, const struct view *view)
{
    if (ledger->failures < MANY_FAILURES)
        return NULL;
    for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
        VEC_EACH (charge, ledger_account(ledger, leg->script)->charges) {
            if (charge->orders >= MOST_ORDERS_CHARGED && charge->verdict->failures.count &&
                (leg->script == view->reader
                     ? meets_on(view, charge->resource)
                     : view->reader->usage[charge->resource] & USAGE_WRITES))
                return charge->verdict;
        }
    }
    return NULL;
}

/* Why a view is not run though it is in question: it has a race in it that is already proven. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_DROWNED, /* see drowning_race(); the view's other races stay unproven */
    EXCUSE_COSTLY,  /* a walk or a child would meet it beside every other; they lose this depth */
    EXCUSE_MOOT     /* it fails this very reader, so one more value beside it would tell nothing */
};

static enum excuse excuse_for(struct ledger *ledger, const struct view *view)
{
    const struct scripts *scripts = ledger->scripts;
    bool is_costly = false;
    for (size_t i = 0; view->depth > 1 && !view->ends_at_meeting && i < view->meeting_count; i++) {
        const struct meeting *meeting = &view->meetings[i];
        if (!meeting->call->writes &&
            verdict_blames(meeting_verdict(scripts, meeting, meeting_kind(meeting)),
                           view->reader->test->name))
            return EXCUSE_MOOT;
        is_costly |=
            meeting->call->resource == EVERY_RESOURCE &&
            view->depth > scripts->settler->options->depth &&
            settler_resource_fails(scripts->settler, scripts_history(scripts, meeting->resource));
    }
    return is_costly ? EXCUSE_COSTLY : drowning_race(ledger, view) ? EXCUSE_DROWNED : EXCUSE_NONE;
}

/* The entry that stands for MEETING of VIEW. Two tests that cannot be made to take turns, as at a
 * spin lock, are not tried again in other ways. */
static struct entry *entry_for(struct ledger *ledger, const struct view *view,
                               const struct meeting *meeting)
{
    struct entry *pair = ledger_pair(ledger, meeting);
    return view->ends_at_meeting || pair->doubt == DOUBT_SPIN
               ? pair
               : ledger_view(ledger, view->reader, view->key);
}

struct entry *ledger_wants(struct ledger *ledger, const struct view *view)
{
    if (!view->meeting_count) {
        struct entry *entry = ledger_view(ledger, view->reader, view->key);
        return entry->is_closed || is_open(ledger, entry->round) ? NULL : entry;
    }
    for (const struct meeting *each = view->meetings; each < view->meetings + view->meeting_count;
         each++) {
        struct entry *entry = entry_for(ledger, view, each);
        if (!entry->is_closed && !is_open(ledger, entry->round) &&
            is_in_question(ledger, view, each))
            return excuse_for(ledger, view) ? NULL : entry;
    }
    return NULL;
}

void ledger_plan(struct ledger *ledger, const struct view *view, struct entry *entry)
{
    entry->round = ledger->round;
    for (const struct meeting *each = view->meetings; each < view->meetings + view->meeting_count;
         each++) {
        ledger_pair(ledger, each)->round = ledger->round;
        struct entry *reads = entry_with(ledger, each, NULL);
        reads->round = ledger->round;
        reads->times_planned++;
    }
}

/* ---- Closing the books ---- */

/* What keeps MEETING from being a finding, as far as the recording goes. */
static enum doubt recorded_doubt(const struct ledger *ledger, const struct meeting *meeting)
{
    struct settler *settler = ledger->scripts->settler;
    struct witness witness = meeting_witness(meeting);
    if (!witness.write || !witness.other || !access_is_recorded(witness.write->access) ||
        !access_is_recorded(witness.other->access))
        return DOUBT_POSSIBLE_READ;
    if (meeting_kind(meeting) == RACE_LEAK) {
        const struct use *use = settler_use(settler, witness.other->test, witness.other->name);
        return use && use->dependence ? leak_doubt(witness.write, use) : DOUBT_POSSIBLE_READ;
    }
    struct pairing pairing = races_pairing(settler->races, false);
    struct pair_status status = pairs_judge(&pairing, witness.write, witness.other, false);
    return status.state >= PAIR_DOUBTFUL ? status.doubt : DOUBT_LOCK_SPAN;
}

/* A binary that cannot be run again is judged as its recording alone would be. */
static bool is_clear_as_recorded(const struct settler *settler, const struct view *view,
                                 const struct meeting *meeting)
{
    return settler->stop == RUN_IMPOSSIBLE &&
           (touch_of(meeting)->is_unlikely || (view->lock && view->lock->is_sure));
}

static void leave_open(struct ledger *ledger, const struct meeting *meeting, enum doubt doubt,
                       const char *reason)
{
    struct verdict *verdict = meeting_verdict(ledger->scripts, meeting, meeting_kind(meeting));
    if (!touch_of(meeting)->is_unlikely)
        verdict_leave_open(verdict, meeting_witness(meeting),
                           doubt ? doubt : recorded_doubt(ledger, meeting), reason);
}

bool ledger_has_doubt(struct ledger *ledger, const struct view *view, bool leaves_open)
{
    struct settler *settler = ledger->scripts->settler;
    bool has_doubt = false;
    for (const struct meeting *each = view->meetings; each < view->meetings + view->meeting_count;
         each++) {
        const struct entry *entry = entry_for(ledger, view, each);
        if ((entry->is_closed && !entry->reason) || !is_in_question(ledger, view, each) ||
            is_clear_as_recorded(settler, view, each))
            continue;
        enum excuse excuse = excuse_for(ledger, view);
        struct verdict *verdict = meeting_verdict(ledger->scripts, each, meeting_kind(each));
        has_doubt |= excuse != EXCUSE_MOOT;
        if (!entry->is_closed && excuse == EXCUSE_NONE)
            settler_leave_untried(settler, verdict, meeting_witness(each),
                                  recorded_doubt(ledger, each));
        else if (!leaves_open || excuse >= EXCUSE_COSTLY)
            continue;
        else if (entry->is_closed)
            leave_open(ledger, each, entry->doubt, entry->reason);
        else if (!verdict->reason)
            leave_open(ledger, each, DOUBT_NONE,
                       arena_format(&ledger->arena,
                                    "some of its orders fail through %s anyway, so mend that first",
                                    drowning_race(ledger, view)->resource));
    }
    return has_doubt;
}

unsigned ledger_depth(struct ledger *ledger, uint32_t resource)
{
    unsigned least = DEEPEST, deepest = ledger->scripts->settler->options->depth;
    VEC_EACH (script, ledger->scripts->all) {
        const struct account *account = ledger_account(ledger, *script);
        if (!(*script)->usage[resource])
            continue;
        least = !account->is_exhausted && account->depth < least ? account->depth : least;
        /* The readers of what it wrote then have views of depth 2 that no script shows. */
        least = (*script)->usage[resource] & USAGE_STEERED_OFF && least > 1 ? 1 : least;
        deepest = account->depth > deepest ? account->depth : deepest;
    }
    return least < deepest ? least : deepest;
}
