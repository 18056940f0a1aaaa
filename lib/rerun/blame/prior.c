#include "rerun/blame/prior.h"

#include "rerun/harness.h"

static bool is_scheduled(const struct rerun *rerun, const struct access *access)
{
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        const struct party *party = rerun->outcomes[i].party;
        if (party && (party == access->test || party == &access->thread->self))
            return true;
    }
    return false;
}

static bool has_party_running(const struct rerun *rerun, uint32_t seq)
{
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        const struct party *party = rerun->outcomes[i].party;
        if (party && !party->ended && (!party->head->end || party->head->end->seq > seq))
            return true;
        if (party && party->ended > seq)
            return true;
    }
    return false;
}

/* A thread outside the schedule finds whatever is shown to the party that has the turn. */
static bool is_bystanders(const struct rerun *rerun, const struct access *read)
{
    bool is_harness = read->thread->id == 1 && rerun_harness_of(rerun->image);
    return !is_harness && !is_scheduled(rerun, read) && has_party_running(rerun, read->seq);
}

struct prior_value prior_before(const struct settler *settler, const struct rerun *rerun,
                                const char *resource, uint32_t seq)
{
    struct prior_value prior = {.source = SOURCE_INHERITED};
    if (!rerun->image)
        return prior;
    contact_list contacts = contacts_of(rerun->image, &rerun->histories, resource);
    VEC(uint64_t) bystanders = {0};
    bool has_change = false;
    VEC_EACH (contact, contacts) {
        const struct access *access = contact->access;
        if (contact->writes && access->seq >= seq && !has_change) {
            prior.is_unset = access->op != OP_CLEARENV && access->record->old_value == VALUE_UNSET;
            has_change = true;
        }
        if (access->seq < seq) {
            prior.shared_writes += contact->tries_to_write;
            prior.source = contact->writes ? contact->source : prior.source;
        } else if (!contact->writes && *access->name && access->kind != ACCESS_KIND_CHILD &&
                   is_bystanders(rerun, access)) {
            VEC_PUSH(bystanders, access_signature(access));
        }
    }
    VEC_FREE(contacts);
    prior.bystanders = arena_copy(&settler->image->model->arena, bystanders.items, bystanders.count,
                                  sizeof *bystanders.items);
    prior.bystander_count = bystanders.count;
    VEC_FREE(bystanders);
    const struct history *recorded = histories_find(&settler->races->histories, resource);
    if (!has_change && recorded)
        prior.is_unset = recorded->initial == VALUE_UNSET;
    return prior;
}

struct prior_value prior_of_write(const struct settler *settler, const struct rerun *rerun,
                                  const char *resource, uint32_t met)
{
    const struct history *history = histories_find(&rerun->histories, resource);
    uint32_t seq =
        rerun->image && rerun->image->tests.count ? VEC_LAST(rerun->image->tests)->began : 0;
    uint32_t first = NO_WRITE;
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct touch *touch = history->touches.items[i];
        uint32_t at = touch->access->seq;
        if (!touch->test || touch->access->kind != ACCESS_KIND_WRITE)
            continue;
        if (touch_is_set_up(touch) && at != met) {
            seq = at < seq ? seq : at + 1;
            first = at < met ? NO_WRITE : first;
        } else if (first == NO_WRITE && !(touch->access->flags & ACCESS_KEEPS_OLD)) {
            first = at;
        }
    }
    return prior_before(settler, rerun, resource, first == NO_WRITE ? seq : first);
}
