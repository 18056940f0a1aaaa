#include "rerun/orders/meeting.h"

#include "analysis/locks/owner.h"
#include "rerun/blame/suspicion.h"

static int weight_of(struct meeting meeting)
{
    return meeting.kind
               ? 8 * (meeting.kind != MEETING_LEFTOVER) + 4 * !touch_is_possible(meeting.other) +
                     2 * (meeting.kind == MEETING_IN_WINDOW) +
                     (meeting.other->access->kind != ACCESS_KIND_WRITE)
               : -1;
}

/* GUEST came after CHANGE, its owner's last write, and after LAST; NEXT is the owner's next touch.
 */
static struct meeting classify(const struct touch *guest, const struct touch *change,
                               const struct touch *last, const struct touch *next,
                               const struct pause *pause, uint64_t resting)
{
    const struct access *access = guest->access;
    bool writes = touch_changes(guest);
    bool is_paused = last && pause->point == last->access && pause_holds(pause, access);
    uint64_t own = change ? change->access->value : resting;
    if (own == resting) {
        bool disturbs = is_paused && writes && access->value != resting;
        return (struct meeting){disturbs ? MEETING_BESIDE : MEETING_NONE, guest, last, 0};
    }
    bool is_plain_read = access->kind == ACCESS_KIND_READ && access->op != OP_WALK;
    if (own == touch_value(guest, false) || (is_plain_read && access->value != own))
        return (struct meeting){0};
    if (is_paused || next)
        return (struct meeting){MEETING_IN_WINDOW, change, guest, 0};
    return (struct meeting){writes ? MEETING_NONE : MEETING_LEFTOVER, change, guest, 0};
}

static bool is_of_kind(enum race_kind kind, struct meeting meeting)
{
    return meeting.kind &&
           (meeting.other->access->kind == ACCESS_KIND_CHILD) == (kind == RACE_INHERIT);
}

/* The most telling touch of GUEST's that fell within OWNER's use. */
static struct meeting find(enum race_kind kind, const struct use *owner, const struct pause *pause,
                           const struct use *guest)
{
    struct meeting best = {0};
    const struct touch *change = NULL, *last = NULL;
    size_t next = 0;
    VEC_EACH (touch, guest->touches) {
        if (!rivalry_counts(kind, *touch) || (*touch)->test != (*touch)->access->test)
            continue;
        for (; next < owner->touches.count; next++) {
            const struct touch *own = owner->touches.items[next];
            if (own->access->seq > (*touch)->access->seq && own->test == own->access->test)
                break;
            if (own->test != own->access->test || touch_is_set_up(own))
                continue;
            change = touch_changes(own) ? own : change;
            last = own;
        }
        struct meeting meeting = classify(
            *touch, change, last, next < owner->touches.count ? owner->touches.items[next] : NULL,
            pause, owner->history->resting);
        if (is_of_kind(kind, meeting) && weight_of(meeting) > weight_of(best))
            best = meeting;
    }
    return best;
}

static struct witness witness_of(const struct rivalry *rivalry, struct meeting meeting)
{
    int writer = meeting.kind == MEETING_BESIDE ? 1 - meeting.owner : meeting.owner;
    struct witness witness = {use_counterpart(rivalry->sides[writer].use, meeting.write),
                              use_counterpart(rivalry->sides[1 - writer].use, meeting.other),
                              false};
    return witness.write && witness.other ? witness : rivalry->witness;
}

/* It may well not do that in the recording, where the first read found nothing. */
static void note_rereads(struct side *side, const struct use *use, const struct touch *first)
{
    uint32_t calls = 0;
    VEC_EACH (touch, use->touches) {
        const struct access *access = (*touch)->access;
        if (access->seq >= first->access->seq && access->op == first->access->op &&
            access->value == first->access->value)
            calls += access->calls;
    }
    if (calls < 2 || first->access->kind != ACCESS_KIND_READ || touch_is_possible(first) ||
        side->rereads[0])
        return;
    side->rereads[0] = step_after(NULL, first->access, first->name, false).ordinal;
    side->rereads[1] =
        calls > 2 && resource_is_variable(first->name) ? side->rereads[0] + calls - 2 : 0;
}

/* A test that is held back has not ended, but a worker that it started may serve the other now. */
static bool may_be_for_another(struct meeting meeting, const struct outcome *guest)
{
    const struct access *access = meeting.other->access;
    return meeting.kind == MEETING_IN_WINDOW && access->kind != ACCESS_KIND_WRITE &&
           guest->pause.point && owners_may_serve_others(access);
}

struct meeting meeting_observe(struct rivalry *rivalry, const struct rerun *rerun,
                               const struct outcome *const outcomes[2],
                               const struct schedule *schedule)
{
    const struct use *uses[] = {rerun_use(rerun, outcomes[0], rivalry->history->name),
                                rerun_use(rerun, outcomes[1], rivalry->history->name)};
    struct meeting best = {0};
    for (int side = 0; uses[0] && uses[1] && side < 2; side++) {
        struct meeting meeting =
            find(rivalry->kind, uses[side], &outcomes[side]->pause, uses[1 - side]);
        meeting.owner = side;
        rivalry->sides[side].was_shown |= meeting.kind == MEETING_IN_WINDOW;
        if (meeting.kind == MEETING_IN_WINDOW)
            note_rereads(&rivalry->sides[1 - side], uses[1 - side], meeting.other);
        best = weight_of(meeting) > weight_of(best) ? meeting : best;
    }
    if (best.kind <= MEETING_LEFTOVER)
        return best;
    struct verdict *verdict = rivalry->verdict;
    bool is_possible = touch_is_possible(best.other) || rivalry->is_possible ||
                       may_be_for_another(best, outcomes[1 - best.owner]);
    verdict->orders_tried++;
    verdict->met_possibly |= is_possible && !rivalry->is_unlikely;
    if (rivalry->state != RIVALRY_MET)
        rivalry->reason = NULL;
    if (!is_possible && (rivalry->state != RIVALRY_MET || !verdict->met))
        verdict_note_meeting(verdict, witness_of(rivalry, best), schedule);
    rivalry->state = RIVALRY_MET;
    return best;
}

void meeting_accuse(struct settler *settler, struct suspicion **suspicion,
                    const struct schedule *schedule, const struct rerun *rerun,
                    const struct rivalry *rivalry, struct meeting meeting, int victim)
{
    /* Nothing shows whom a shared thread was reading for. */
    bool has_worker = rivalry->witness.other->doubt == DOUBT_WORKER;
    if (!meeting.kind && !has_worker)
        return;
    if (!*suspicion)
        *suspicion = suspicion_new(settler, schedule, rerun);
    suspicion_accuse(*suspicion, rivalry->sides[victim].use->test->name,
                     meeting.kind == MEETING_LEFTOVER
                         ? settler_verdict(settler, RACE_LEAK, rivalry->history)
                         : rivalry->verdict,
                     meeting.kind ? witness_of(rivalry, meeting) : rivalry->witness,
                     prior_of(settler, rerun, rivalry->history->name));
}
