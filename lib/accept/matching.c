#include "accept/matching.h"

#include "accept/test_source.h"
#include "report/programs.h"
#include "report/texts.h"

static bool same_text(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

static bool lists_program(const struct entry *entry, const char *name, const char *package)
{
    return !entry->program || (same_text(entry->program, name) &&
                               (!entry->package || !package || same_text(entry->package, package)));
}

bool matching_same_program(const struct entry *entry, const struct entry *now)
{
    return lists_program(entry, now->program, now->package);
}

static bool has_variable(const struct entry *entry, const char *variable)
{
    bool found = same_text(entry->variable, variable);
    for (size_t i = 0; i < entry->variables.count; i++)
        found |= same_text(entry->variables.items[i], variable);
    return found;
}

static bool same_race(const struct entry *entry, const struct entry *now)
{
    if (same_text(entry->id, now->id))
        return true;
    /* The first release had no kind of its own for a cached value. */
    bool was_value = !entry->program && same_text(entry->kind, labels_kind(RACE_VALUE)) &&
                     same_text(now->kind, labels_kind(RACE_CACHED));
    return (same_text(entry->kind, now->kind) || was_value) &&
           (has_variable(entry, now->variable) || has_variable(now, entry->variable));
}

/* What the report knows of a listed user's test. */
struct attendance {
    bool program_ran;
    bool has_tests;
    bool test_ran;
    bool ran_beside_others; /* in the process that had the most tests */
    bool shared_a_process;  /* some of the program's tests did */
    bool filtered;
    bool ran_every_test;
};

static struct attendance attendance_of(const struct report *report, const struct entry *entry,
                                       const struct user *user)
{
    struct attendance found = {0};
    VEC_EACH (program, report->programs) {
        if (!lists_program(entry, program->name, program->package))
            continue;
        const struct texts *tests = &program->tests;
        found.program_ran = true;
        found.has_tests |= tests->count || program->filtered;
        found.test_ran |= texts_sorted_have(tests, user->name);
        found.ran_beside_others |= texts_sorted_have(&program->neighbours, user->name);
        found.shared_a_process |= program->neighbours.count > 0;
        found.filtered |= program->filtered;
        found.ran_every_test |= program->ran_every_test;
    }
    return found;
}

/* Whether LISTED is no longer where it was, so that it may have become SUCCESSOR. */
static bool has_left(const struct judging *judging, const struct entry *entry,
                     const struct user *listed, const struct user *successor)
{
    struct attendance seen = attendance_of(judging->report, entry, listed);
    if (seen.test_ran)
        return false;
    if (seen.program_ran && !seen.filtered)
        return true;
    bool same_function =
        same_text(listed->file, successor->file) &&
        same_text(test_source_leaf(listed->name), test_source_leaf(successor->name));
    return same_function || test_source_lacks(judging->tree, listed->file, listed->name);
}

static bool is_shared_form(const char *lock, const char *of)
{
    return starts_with(lock, of) && strcmp(lock + strlen(of), SHARED_SUFFIX) == 0;
}

static bool may_hold(const struct user *user, const char *lock)
{
    bool found = texts_have(&user->possible_locks, lock);
    for (size_t i = 0; i < user->possible_locks.count; i++)
        found |= is_shared_form(lock, user->possible_locks.items[i]);
    return found;
}

/* A lock that has given way to another, in every user, was only renamed. */
static const char *lost_lock(const struct entry *now, const struct user *listed,
                             const struct user *user)
{
    for (size_t i = 0; user->role != ROLE_UNKNOWN && i < listed->locks.count; i++) {
        const char *lock = listed->locks.items[i];
        if (may_hold(user, lock))
            continue;
        bool is_lost = user->possible_locks.count < listed->locks.count;
        for (size_t n = 0; n < user->possible_locks.count; n++)
            is_lost |= is_shared_form(user->possible_locks.items[n], lock);
        VEC_EACH (other, now->users)
            is_lost |= may_hold(*other, lock);
        if (is_lost)
            return lock;
    }
    return NULL;
}

static struct change change_from(const struct match *match, struct place place,
                                 const struct user *user)
{
    if (user->guarded)
        return (struct change){CHANGE_NONE, NULL};
    if (!place.user)
        return (struct change){CHANGE_JOINED, NULL};
    if (user->is_first_caller && entry_user(place.entry, FIRST_CALLER))
        return (struct change){CHANGE_NONE, NULL};
    const char *lock = lost_lock(match->now, place.user, user);
    if (lock)
        return (struct change){CHANGE_LOST_LOCK, lock};
    bool is_steady = match->has_steady_parties;
    if (is_steady && place.user->role == ROLE_READS && user->role == ROLE_WRITES)
        return (struct change){CHANGE_WRITES, NULL};
    if (is_steady && place.user->guarded && !place.user->locks.count &&
        place.entry->outcome != LISTED_UNTRIED && match->now->outcome != LISTED_UNTRIED)
        return (struct change){CHANGE_LOST_GUARD, NULL};
    return (struct change){CHANGE_NONE, NULL};
}

struct change matching_change(const struct match *match, size_t user_index)
{
    return change_from(match, match->places[user_index], match->now->users.items[user_index]);
}

static const char *taker_of(const struct matching *matching, const struct user *listed)
{
    return map_get(&matching->taken, (const void *)&listed, sizeof(struct user *));
}

static void take(struct matching *matching, const struct user *listed, const struct user *user)
{
    *map_place(&matching->taken, (const void *)&listed, sizeof(struct user *)) =
        (void *)(uintptr_t)user->name;
}

/* An entry with details knows better than one of the first release that was kept beside it. */
static struct place own_place(const struct match *match, const struct user *user)
{
    static const struct user anyone = {.name = FIRST_CALLER};
    struct place best = {0};
    VEC_EACH (each, match->entries) {
        const struct entry *entry = *each;
        const struct user *listed = entry_user(entry, user->name);
        if (!listed && user->is_first_caller)
            listed = entry->program ? entry_user(entry, FIRST_CALLER) : &anyone;
        if (listed && matching_same_program(entry, match->now) &&
            (!best.user || (entry->program && (!best.entry->program || best.user->guarded))))
            best = (struct place){entry, listed, false};
    }
    return best;
}

static void take_own_places(struct matching *matching, struct match *match)
{
    const struct entry *now = match->now;
    match->places =
        arena_allocate(&matching->present->arena, now->users.count, sizeof *match->places);
    for (size_t i = 0; i < now->users.count; i++) {
        match->places[i] = own_place(match, now->users.items[i]);
        VEC_EACH (entry, match->entries) {
            const struct user *listed = entry_user(*entry, now->users.items[i]->name);
            if (listed && matching_same_program(*entry, now))
                take(matching, listed, listed);
        }
    }
}

/* An entry that names no program may be another crate's, unless something ties it to this race. */
static bool is_tied_to(const struct entry *entry, const struct entry *now)
{
    bool tied = entry->program || same_text(entry->id, now->id);
    for (size_t i = 0; !tied && i < now->users.count; i++) {
        VEC_EACH (listed, entry->users)
            tied |= same_text(test_source_leaf((*listed)->name),
                              test_source_leaf(now->users.items[i]->name));
    }
    return tied;
}

struct succession {
    struct place place;
    size_t user_index;
    size_t likeness;
};

static size_t likeness_of(const struct user *listed, const struct user *user)
{
    const char *a = listed->name, *b = user->name;
    size_t a_length = strlen(a), b_length = strlen(b), start = 0, end = 0;
    while (a[start] && a[start] == b[start])
        start++;
    while (end < a_length && end < b_length && a[a_length - end - 1] == b[b_length - end - 1])
        end++;
    bool same_part = listed->role == user->role && listed->locks.count == user->locks.count;
    return (size_t)same_text(test_source_leaf(a), test_source_leaf(b)) << 18 |
           (size_t)same_part << 17 | (size_t)(listed->guarded == user->guarded) << 16 |
           ((start + end) & UINT16_MAX);
}

static int compare_successions(const void *left, const void *right)
{
    const struct succession *a = left, *b = right;
    int order = COMPARE(b->likeness, a->likeness);
    order = order ? order : COMPARE(a->user_index, b->user_index);
    return order ? order : strcmp(a->place.user->name, b->place.user->name);
}

typedef VEC(struct succession) succession_list;

static bool is_free_for(const struct matching *matching, const struct user *listed,
                        const struct user *user)
{
    const char *taker = taker_of(matching, listed);
    return !taker || (strcmp(taker, user->name) == 0 && taker != listed->name);
}

static void add_successions(succession_list *list, const struct matching *matching,
                            const struct match *match, const struct entry *entry)
{
    for (size_t i = 0; i < match->now->users.count; i++) {
        const struct user *user = match->now->users.items[i];
        for (size_t n = 0; !match->places[i].user && n < entry->users.count; n++) {
            struct place place = {entry, entry->users.items[n], true};
            bool is_wildcard = same_text(place.user->name, FIRST_CALLER);
            if (is_wildcard == same_text(user->name, FIRST_CALLER) &&
                is_free_for(matching, place.user, user) && !change_from(match, place, user).kind &&
                (is_wildcard || has_left(matching->judging, entry, place.user, user)))
                VEC_PUSH(*list, (struct succession){place, i, likeness_of(place.user, user)});
        }
    }
}

static void inherit_places(struct matching *matching, struct match *match)
{
    succession_list list = {0};
    VEC_EACH (entry, match->entries) {
        if (is_tied_to(*entry, match->now))
            add_successions(&list, matching, match, *entry);
    }
    VEC_SORT(list, compare_successions);
    /* A test that is not in the race needs no place, and must not take one from a test that is. */
    for (int guarded = 0; guarded < 2; guarded++) {
        VEC_EACH (each, list) {
            const struct user *user = match->now->users.items[each->user_index];
            if (user->guarded == guarded && !match->places[each->user_index].user &&
                is_free_for(matching, each->place.user, user)) {
                match->places[each->user_index] = each->place;
                take(matching, each->place.user, user);
            }
        }
    }
    VEC_FREE(list);
}

static bool has_own_id(const struct entry *entry, const struct match *match)
{
    return same_text(entry->id, match->now->id) && matching_same_program(entry, match->now);
}

/* Each place that reads makes a memory race of its own, so each needs an entry of its own. */
static void choose_memory_entries(struct matching *matching, const struct baseline *baseline)
{
    struct map used = {0};
    for (int by_id = 1; by_id >= 0; by_id--) {
        for (size_t i = 0; i < matching->judging->count; i++) {
            struct match *match = &matching->matches[i];
            if (match->finding->kind != RACE_MEMORY || match->entries.count)
                continue;
            VEC_EACH (entry, baseline->entries) {
                void **user = map_place(&used, (const void *)entry, sizeof(struct entry *));
                if (same_race(*entry, match->now) &&
                    (by_id ? has_own_id(*entry, match) : !*user && !match->entries.count)) {
                    VEC_PUSH(match->entries, *entry);
                    *user = match;
                }
            }
        }
    }
    map_free(&used);
}

void matching_find(struct matching *matching, const struct baseline *baseline,
                   const struct judging *judging)
{
    *matching = (struct matching){.judging = judging,
                                  .matches = must_allocate(judging->count, sizeof(struct match)),
                                  .present = baseline_new()};
    for (size_t i = 0; i < judging->count; i++)
        matching->was_cut_short |= judging->races[i].finding->unfinished;
    for (size_t i = 0; i < judging->count; i++) {
        struct match *match = &matching->matches[i];
        match->finding = judging->races[i].finding;
        match->has_steady_parties = !matching->was_cut_short &&
                                    match->finding->kind != RACE_MEMORY &&
                                    match->finding->kind != RACE_LEAK;
        match->now = entry_from_finding(matching->present, match->finding, judging->tree);
        VEC_EACH (entry, baseline->entries) {
            if (match->finding->kind != RACE_MEMORY && same_race(*entry, match->now))
                VEC_PUSH(match->entries, *entry);
        }
    }
    choose_memory_entries(matching, baseline);
    for (size_t i = 0; i < judging->count; i++)
        take_own_places(matching, &matching->matches[i]);
    for (size_t i = 0; judging->report && i < judging->count; i++)
        inherit_places(matching, &matching->matches[i]);
}

void matching_free(struct matching *matching)
{
    for (size_t i = 0; i < matching->judging->count; i++)
        VEC_FREE(matching->matches[i].entries);
    free(matching->matches);
    baseline_free(matching->present);
    map_free(&matching->taken);
}

bool matching_covers(const struct match *match, const struct entry *entry)
{
    bool covers = false;
    VEC_EACH (each, match->entries)
        covers |= *each == entry && matching_same_program(entry, match->now) &&
                  is_tied_to(entry, match->now);
    for (size_t i = 0; !covers && i < match->now->users.count; i++)
        covers = match->places[i].entry == entry;
    return covers;
}

enum listed_outcome matching_outcome(const struct match *match)
{
    enum listed_outcome worst = LISTED_UNTRIED;
    VEC_EACH (entry, match->entries) {
        if (matching_covers(match, *entry) && (*entry)->outcome > worst)
            worst = (*entry)->outcome;
    }
    return worst;
}

bool matching_began_to_fail(const struct match *match)
{
    /* Whether a rerun hits the crash is chance. */
    return match->finding->fails && match->finding->hazard != HAZARD_CRASH &&
           matching_outcome(match) == LISTED_LATENT;
}

bool matching_accepts(const struct match *match)
{
    bool is_listed = false;
    for (size_t i = 0; i < match->now->users.count; i++) {
        if (matching_change(match, i).kind)
            return false;
        is_listed |= match->places[i].user != NULL;
    }
    return is_listed && !matching_began_to_fail(match);
}

bool matching_is_taken(const struct matching *matching, const struct user *user)
{
    return taker_of(matching, user) != NULL;
}

static bool is_among_threads_of_a_test(const struct entry *entry)
{
    return entry->users.count == 1 && !same_text(entry->kind, labels_kind(RACE_CACHED));
}

const char *matching_obstacle(const struct matching *matching, const struct entry *entry)
{
    const struct report *report = matching->judging->report;
    if (entry->variable && texts_have(&report->masked, entry->variable))
        return "this machine's own environment hides the change";
    if (entry->variable && entry->outcome != LISTED_UNTRIED &&
        texts_have(&report->untried, entry->variable))
        return "only the reruns of `envrace run` can show a fix";
    VEC_EACH (user, entry->users) {
        struct attendance seen = attendance_of(report, entry, *user);
        bool ran_apart = seen.test_ran ? !seen.ran_beside_others
                                       : seen.has_tests && !seen.filtered && !seen.shared_a_process;
        if (ran_apart && !(*user)->guarded && !is_among_threads_of_a_test(entry))
            return "the tests did not run in one process";
    }
    return NULL;
}

bool matching_has_checked(const struct matching *matching, const struct entry *entry,
                          const struct user *user)
{
    const struct judging *judging = matching->judging;
    struct attendance seen = attendance_of(judging->report, entry, user);
    if (matching_is_taken(matching, user) || seen.test_ran)
        return true;
    if (!seen.program_ran || seen.filtered)
        return false;
    /* Without a program's name, a missing test may be in a crate that did not run. */
    if (!seen.has_tests)
        return entry->program || !judging->report->tests;
    if (user->file)
        return test_source_lacks(judging->tree, user->file, user->name);
    return entry->program && (seen.ran_every_test || same_text(user->name, FIRST_CALLER));
}

bool matching_is_reliable(const struct matching *matching)
{
    return matching->judging->report->complete && !matching->judging->report->command_failed;
}

enum entry_state matching_entry_state(const struct matching *matching, const struct entry *entry)
{
    for (size_t i = 0; i < matching->judging->count; i++) {
        if (matching_covers(&matching->matches[i], entry))
            return ENTRY_PRESENT;
    }
    bool checked = matching_is_reliable(matching) && !matching_obstacle(matching, entry);
    VEC_EACH (user, entry->users)
        checked = checked && ((*user)->guarded || matching_has_checked(matching, entry, *user));
    return checked ? ENTRY_FIXED : ENTRY_UNCHECKED;
}

const char *matching_entry_title(const struct matching *matching, const struct entry *entry)
{
    return arena_format(&matching->judging->report->arena, "%s (%s)", entry->id,
                        entry->variable ? entry->variable : "no variable");
}
