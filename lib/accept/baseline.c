/* Judging a report by a baseline, and telling the user why a listed race counts. */
#include "accept/baseline.h"

#include "report/programs.h"
#include "report/texts.h"

enum {
    MOST_NAMES = 3
};

/* Whether only a rerun can show that USER has not become part of the race. */
static bool needs_rerun(const struct match *match, const struct user *user, struct place place)
{
    if (user->possible_locks.count > user->locks.count)
        return true;
    if (!place.user)
        return !user->locks.count;
    return match->has_steady_parties && place.user->guarded && !user->locks.count &&
           place.entry->outcome != LISTED_UNTRIED;
}

bool baseline_settles(const struct baseline *baseline, const struct finding *finding)
{
    struct finding unchanged = *finding;
    struct judging judging = {.races = &(struct judged_race){.finding = &unchanged}, .count = 1};
    struct matching matching;
    matching_find(&matching, baseline, &judging);
    const struct match *match = matching.matches;
    bool settles = matching_accepts(match) && matching_outcome(match) != LISTED_LATENT;
    for (size_t i = 0; settles && i < match->now->users.count; i++)
        settles = !needs_rerun(match, match->now->users.items[i], match->places[i]);
    matching_free(&matching);
    return settles;
}

static void add_party(struct report_access *to, size_t *count, const struct finding *finding,
                      const char *party)
{
    for (size_t i = 0; i < finding->access_count; i++) {
        if (strcmp(finding->accesses[i].party, party) == 0)
            to[(*count)++] = finding->accesses[i];
    }
}

/* Of a crowd only the first two parties are shown: the newcomer, and one that it meets. */
static void put_first(struct arena *arena, struct finding *finding,
                      const struct report_access *newcomer)
{
    struct report_access *ordered =
        arena_allocate(arena, finding->access_count + 1, sizeof *ordered);
    const char *partner = "";
    size_t count = 0;
    add_party(ordered, &count, finding, newcomer->party);
    if (!count)
        ordered[count++] = *newcomer;
    for (size_t i = 0; !*partner && i < finding->access_count; i++) {
        const struct report_access *access = &finding->accesses[i];
        if ((newcomer->writes || access->writes) && strcmp(access->party, newcomer->party) != 0)
            partner = access->party;
    }
    add_party(ordered, &count, finding, partner);
    for (size_t i = 0; i < finding->access_count; i++) {
        const char *party = finding->accesses[i].party;
        if (strcmp(party, newcomer->party) != 0 && strcmp(party, partner) != 0)
            ordered[count++] = finding->accesses[i];
    }
    finding->accesses = ordered;
    finding->access_count = count;
    finding->newcomer = newcomer;
}

static const char *describe_change(struct arena *arena, const struct user *user,
                                   struct change change)
{
    if (change.kind == CHANGE_LOST_LOCK)
        return arena_format(arena, "%s no longer holds %s", user->name, change.lock);
    return arena_format(arena, "%s %s", user->name,
                        change.kind == CHANGE_JOINED   ? "is new to it"
                        : change.kind == CHANGE_WRITES ? "now writes"
                                                       : "is no longer kept apart");
}

/* Of several, one that holds no lock is the likeliest to have drawn the others in. */
static const struct user *worse_of(const struct user *one, const struct user *other)
{
    if (!other->access)
        return one;
    return !one || other->locks.count < one->locks.count ? other : one;
}

static bool is_listed_here(const struct match *match)
{
    bool listed = false;
    VEC_EACH (entry, match->entries)
        listed |= matching_covers(match, *entry);
    return listed;
}

static void explain_new_race(struct report *report, const struct match *match,
                             struct finding *finding)
{
    struct arena *arena = &report->arena;
    text_list changes = {0};
    const struct user *newcomer = NULL;
    for (size_t i = 0; i < match->now->users.count; i++) {
        struct change change = matching_change(match, i);
        if (!change.kind)
            continue;
        VEC_PUSH(changes, describe_change(arena, match->now->users.items[i], change));
        newcomer = worse_of(newcomer, match->now->users.items[i]);
    }
    if (matching_began_to_fail(match)) {
        const char *test = finding->failing_test;
        const struct user *failing = test ? entry_user(match->now, test) : NULL;
        VEC_PUSH(changes, arena_format(arena, "it was latent and now fails %s",
                                       test ? test : "the program"));
        newcomer = newcomer || !failing ? newcomer : worse_of(NULL, failing);
    }
    if (newcomer)
        put_first(arena, finding, newcomer->access);
    struct texts all = describe_texts(arena, &changes);
    const char *change = texts_phrase(arena, &all, MOST_NAMES);
    if (all.count && (!finding->is_suspect || report->fail_on == FAIL_ON_SUSPECT))
        VEC_PUSH(report->notes,
                 arena_format(arena, "race %s is in the baseline, but %s", finding->id, change));
}

static void explain_other_program(struct report *report, const struct match *match)
{
    const struct entry *entry = match->entries.items[0];
    if (!entry->program || match->finding->is_suspect)
        return;
    VEC_PUSH(report->notes,
             arena_format(&report->arena, "race %s is in %s, and the baseline lists %s only for %s",
                          match->finding->id,
                          programs_title(&report->arena, match->now->program, match->now->package),
                          match->finding->variable,
                          programs_title(&report->arena, entry->program, entry->package)));
}

static struct map listed_names(const struct baseline *baseline)
{
    struct map names = {0};
    VEC_EACH (entry, baseline->entries) {
        VEC_EACH (user, (*entry)->users)
            *map_place(&names, (*user)->name, strlen((*user)->name)) = *user;
    }
    return names;
}

/* In a race that is not listed, a test that the baseline knows from another is not the new one. */
static void point_at_stranger(struct arena *arena, const struct map *listed,
                              const struct match *match, struct finding *finding)
{
    const struct user *stranger = NULL;
    bool knows_some = false;
    VEC_EACH (user, match->now->users) {
        if ((*user)->guarded)
            continue;
        if (map_get(listed, (*user)->name, strlen((*user)->name)))
            knows_some = true;
        else
            stranger = worse_of(stranger, *user);
    }
    if (stranger && knows_some)
        put_first(arena, finding, stranger->access);
}

static void add_renames(text_list *renames, struct arena *arena, const struct match *match)
{
    for (size_t i = 0; i < match->now->users.count; i++) {
        const struct user *user = match->now->users.items[i];
        const struct place *place = &match->places[i];
        if (place->is_inherited && !user->guarded)
            VEC_PUSH(*renames,
                     strcmp(user->name, place->user->name) == 0
                         ? arena_text(arena, user->name)
                         : arena_format(arena, "%s (listed as %s)", user->name, place->user->name));
    }
}

static void review_entries(const struct matching *matching, const struct baseline *baseline,
                           text_list *renames)
{
    struct report *report = matching->judging->report;
    struct arena *arena = &report->arena;
    struct texts renamed = describe_texts(arena, renames);
    if (renamed.count)
        VEC_PUSH(report->notes,
                 arena_format(arena, "taken as renamed or moved: %s; --prune-baseline records that",
                              texts_phrase(arena, &renamed, MOST_NAMES)));
    text_list list = {0};
    VEC_EACH (entry, baseline->entries) {
        enum entry_state state = matching_entry_state(matching, *entry);
        const char *title = matching_entry_title(matching, *entry);
        if (state == ENTRY_FIXED)
            VEC_PUSH(report->notes,
                     arena_format(arena, "baseline entry %s is fixed; --prune-baseline drops it",
                                  title));
        if (state != ENTRY_UNCHECKED || !matching_is_reliable(matching))
            continue;
        const char *obstacle = matching_obstacle(matching, *entry);
        if (obstacle)
            VEC_PUSH(report->notes,
                     arena_format(arena, "baseline entry %s was not checked: %s", title, obstacle));
        else
            VEC_PUSH(list, title);
    }
    struct texts unchecked = describe_texts(arena, &list);
    if (unchecked.count)
        VEC_PUSH(report->notes, arena_format(arena, "not all the tests of baseline %s %s ran",
                                             unchecked.count == 1 ? "entry" : "entries",
                                             texts_phrase(arena, &unchecked, MOST_NAMES)));
}

void baseline_judge(const struct baseline *baseline, const struct judging *judging,
                    bool reviews_entries)
{
    struct matching matching;
    text_list renames = {0};
    bool has_new_race = false;
    struct map listed = listed_names(baseline);
    matching_find(&matching, baseline, judging);
    for (size_t i = 0; i < judging->count; i++) {
        struct judged_race *race = &judging->races[i];
        const struct match *match = &matching.matches[i];
        race->accepted = matching_accepts(match);
        if (race->suppressed)
            continue;
        race->finding->accepted_as_latent =
            race->accepted && matching_outcome(match) == LISTED_LATENT;
        has_new_race |= !race->accepted && race->finding->language == LANGUAGE_RUST &&
                        !race->finding->is_suspect && baseline->entries.count;
        if (race->accepted)
            add_renames(&renames, &judging->report->arena, match);
        else if (is_listed_here(match))
            explain_new_race(judging->report, match, race->finding);
        else if (match->entries.count)
            explain_other_program(judging->report, match);
        else
            point_at_stranger(&judging->report->arena, &listed, match, race->finding);
    }
    if (has_new_race && judging->report->command_failed)
        VEC_PUSH(
            judging->report->notes,
            "a test that fails takes other paths and may skip its cleanup, so an accepted race "
            "that struck in this run can show as a new one; RUST_TEST_THREADS=1 rules that out");
    if (reviews_entries)
        review_entries(&matching, baseline, &renames);
    VEC_FREE(renames);
    map_free(&listed);
    matching_free(&matching);
}
