/* Rewriting a baseline, so that it loses nothing that the run did not check. */
#include "accept/baseline.h"
#include "report/texts.h"

enum {
    MOST_NAMES = 3
};

struct update {
    struct baseline *result;
    struct matching matching;
    enum baseline_change change;
    struct entry **listed; /* for each race, its new entry or NULL */
};

/* A lock whose holder is in doubt this time is not lost, and a guarded test shows no file. */
static struct user updated_user(struct arena *arena, const struct user *user,
                                const struct user *old)
{
    struct user updated = *user;
    if (!old)
        return updated;
    if (user->role == ROLE_UNKNOWN) {
        updated.role = old->role;
        updated.locks = old->locks;
    }
    for (size_t i = 0; i < old->locks.count; i++) {
        if (texts_have(&user->possible_locks, old->locks.items[i]))
            updated.locks =
                texts_unite(arena, updated.locks, (struct texts){&old->locks.items[i], 1});
    }
    if (!user->file && strcmp(user->name, old->name) == 0)
        updated.file = old->file;
    updated.stored = old->stored;
    return updated;
}

static struct entry *list_race(struct update *update, const struct match *match)
{
    struct entry *entry = entry_for(update->result, match->now);
    for (size_t i = 0; i < match->now->users.count; i++) {
        const struct user *user = match->now->users.items[i], *old = match->places[i].user;
        if (!old && update->change == BASELINE_PRUNE && !user->locks.count)
            continue;
        struct user updated = updated_user(&update->result->arena, user, old);
        /* Reruns that were cut short have not shown that it is kept apart. */
        if (update->matching.was_cut_short && !updated.locks.count)
            updated.guarded &= old && old->guarded;
        entry_add_user(update->result, entry, &updated);
    }
    if (entry->outcome == LISTED_UNTRIED)
        entry->outcome = matching_outcome(match);
    return entry;
}

static bool is_unchecked(const struct update *update, const struct entry *entry,
                         const struct user *user)
{
    const struct matching *matching = &update->matching;
    return !matching_is_taken(matching, user) &&
           (!matching_is_reliable(matching) || matching_obstacle(matching, entry) ||
            !matching_has_checked(matching, entry, user));
}

static void keep(struct update *update, const struct entry *old)
{
    struct entry *entry = entry_for(update->result, old);
    VEC_EACH (user, old->users)
        entry_add_user(update->result, entry, *user);
    entry->stored = entry->stored ? entry->stored : old->stored;
}

/* False if OLD has users that did not run and that SUCCESSOR, which may be another program's,
 * cannot take. */
static bool hand_over(struct update *update, const struct entry *old, struct entry *successor)
{
    bool is_own = old->program && matching_same_program(old, successor), is_whole = true;
    if (!successor->stored)
        successor->stored = old->stored;
    else if (successor->stored != old->stored && old->stored)
        json_object_update_missing(successor->stored, old->stored);
    if (is_own && !successor->package)
        successor->package = old->package;
    VEC_EACH (user, old->users) {
        if (!is_unchecked(update, old, *user))
            continue;
        if (is_own) {
            entry_add_user(update->result, successor, *user);
            /* The test that the race fails may be this unchecked one, so the old outcome stands. */
            if (!(*user)->guarded && old->outcome != successor->outcome &&
                successor->outcome != LISTED_FAILS)
                successor->outcome = old->outcome;
        }
        is_whole &= is_own || (*user)->guarded;
    }
    return is_whole;
}

/* Whether OLD, which lists a race of this run, lives on in the entries of today's races. */
static bool is_replaced(struct update *update, const struct entry *old)
{
    bool replaced = true;
    for (size_t i = 0; i < update->matching.judging->count; i++) {
        if (matching_covers(&update->matching.matches[i], old))
            replaced &= update->listed[i] && hand_over(update, old, update->listed[i]);
    }
    return replaced;
}

static void carry_over(struct update *update, const struct baseline *old)
{
    struct report *report = update->matching.judging->report;
    struct arena *arena = &report->arena;
    text_list list = {0};
    VEC_EACH (entry, old->entries) {
        enum entry_state state = matching_entry_state(&update->matching, *entry);
        const char *title = matching_entry_title(&update->matching, *entry);
        if (state == ENTRY_FIXED)
            VEC_PUSH(report->notes,
                     arena_format(arena, "baseline entry %s is fixed, and was dropped", title));
        else if (state == ENTRY_UNCHECKED || !is_replaced(update, *entry))
            keep(update, *entry);
        const char *obstacle = matching_obstacle(&update->matching, *entry);
        if (state == ENTRY_UNCHECKED && obstacle)
            VEC_PUSH(report->notes,
                     arena_format(arena, "kept baseline entry %s, as %s", title, obstacle));
        else if (state == ENTRY_UNCHECKED)
            VEC_PUSH(list, title);
    }
    struct texts kept = describe_texts(arena, &list);
    const char *why =
        !report->complete ? "the recording is incomplete"
        : report->command_failed
            ? "the command failed"
            : "not all the listed tests ran; if they are gone for good, delete the entry";
    if (kept.count)
        VEC_PUSH(report->notes, arena_format(arena, "kept baseline %s %s, as %s",
                                             kept.count == 1 ? "entry" : "entries",
                                             texts_phrase(arena, &kept, MOST_NAMES), why));
}

size_t baseline_update(const struct baseline *old, const struct judging *judging,
                       enum baseline_change change, FILE *out)
{
    struct update update = {
        .result = baseline_new(),
        .change = change,
        .listed = (struct entry **)must_allocate(judging->count, sizeof(struct entry *))};
    json_array_extend(update.result->documents, old->documents);
    matching_find(&update.matching, old, judging);
    /* Suspects go in too: with tests side by side, today's suspect is tomorrow's finding. */
    for (size_t i = 0; i < judging->count; i++) {
        const struct match *match = &update.matching.matches[i];
        if (!judging->races[i].suppressed && (change == BASELINE_ACCEPT || matching_accepts(match)))
            update.listed[i] = list_race(&update, match);
    }
    carry_over(&update, old);
    if (update.matching.was_cut_short && change == BASELINE_ACCEPT)
        VEC_PUSH(judging->report->notes,
                 "the reruns were cut short, so the baseline does not know every race that is "
                 "latent; for that, write it with a larger --budget");
    size_t entries = baseline_write(update.result, out);
    free((void *)update.listed);
    baseline_free(update.result);
    matching_free(&update.matching);
    return entries;
}
