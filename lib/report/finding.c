#include "report/finding.h"

#include <inttypes.h>

#include "analysis/model/children.h"
#include "analysis/model/names.h"
#include "report/programs.h"
#include "report/sentences.h"
#include "trace/hash.h"

enum {
    MOST_SHOWN_PARTIES = 48,
    MOST_SHOWN_ACCESSES = 8,
    MOST_VARIABLES = 1000
};

static const char *const op_names[OP_END] = {
    "",      "getenv", "secure_getenv", "setenv", "unsetenv", "putenv", "clearenv", "spawn",
    "spawn", "spawn",  "walk",          "chdir",  "path",     "umask",  "create"};

/* One party's part in a race. */
struct side {
    struct party *party;
    bool by_thread;
    bool writes;
    size_t rank; /* 1 and 2 for the pair that shows the race best, else 0 */
    access_list accesses;
};

struct sides {
    VEC(struct side *) all;
    struct map by_party;
    struct arena arena;
};

struct report_access describe_access(struct access *access, bool by_thread, bool with_stack)
{
    const struct thread *thread = access->thread;
    struct arena *arena = &thread->image->model->arena;
    bool is_child = access->kind == ACCESS_KIND_CHILD;
    struct lock_refs held = describe_locks(access);
    struct report_access described = {
        .op = op_names[access->record->op],
        .writes = access->kind == ACCESS_KIND_WRITE,
        .variable = is_child && access == access->original ? "environ" : access->name,
        .value = !is_child && access->record->extra_size ? access_extra(access->record) : NULL,
        .test = access->test ? access->test->name : NULL,
        .thread = thread->name ? thread->name : arena_format(arena, "thread %" PRIu32, thread->id),
        .party = names_party(access_party(access, by_thread)),
        .through = is_child ? children_program(access) : names_libc_entry(access),
        .locks = sentences_locks(arena, &held, true),
        .doubtful_locks = sentences_locks(arena, &held, false),
        .held = held,
        .removes = access->kind == ACCESS_KIND_WRITE && access->value == VALUE_UNSET,
        .count = access->calls,
        .crashed = access->unfinished && !thread->image->exit};
    if (with_stack)
        described.stack = names_access_stack(access, &described.depth);
    return described;
}

static struct side *add_to_side(struct sides *sides, struct access *access, bool by_thread)
{
    struct party *party = access_party(access, by_thread);
    void **place = map_place(&sides->by_party, &party, sizeof(struct party *));
    if (!*place) {
        *place = arena_copy(&sides->arena, &(struct side){.party = party, .by_thread = by_thread},
                            1, sizeof(struct side));
        VEC_PUSH(sides->all, *place);
    }
    struct side *side = *place;
    side->writes |= access->kind == ACCESS_KIND_WRITE;
    if (!side->accesses.count || VEC_LAST(side->accesses) != access)
        VEC_PUSH(side->accesses, access);
    return side;
}

static void free_sides(struct sides *sides)
{
    VEC_EACH (side, sides->all)
        VEC_FREE((*side)->accesses);
    VEC_FREE(sides->all);
    map_free(&sides->by_party);
    arena_free(&sides->arena);
}

static bool is_scheduled(const struct schedule *schedule, const struct access *access,
                         bool by_thread)
{
    const struct party *party = access_party(access, by_thread);
    bool found = party == schedule->lead;
    for (size_t i = 0; !found && i < schedule->other_count; i++)
        found = party == schedule->others[i];
    return found;
}

/* The pair between the parties that a rerun confirmed, if the race has one. */
static struct pair best_pair(const struct race *race)
{
    const struct schedule *schedule = race->ruling ? race->ruling->schedule : NULL;
    struct pair best = race->pairs.items[0];
    if (!schedule)
        return best;
    struct access *ends[2] = {NULL, NULL};
    bool by_thread = schedule->casting != CAST_BY_TEST;
    VEC_EACH (pair, race->pairs) {
        struct access *ends2[] = {pair->access, pair->partner};
        const struct party *a = access_party(ends2[0], by_thread),
                           *b = access_party(ends2[1], by_thread);
        if ((a == schedule->lead && b == schedule->others[0]) ||
            (b == schedule->lead && a == schedule->others[0]))
            return *pair;
        for (int i = 0; i < 2; i++) {
            const struct party *party = access_party(ends2[i], by_thread);
            int end = party == schedule->lead ? 0 : party == schedule->others[0] ? 1 : -1;
            if (end >= 0 && (!ends[end] || ends2[i]->kind == ACCESS_KIND_WRITE))
                ends[end] =
                    ends[end] && ends[end]->kind == ACCESS_KIND_WRITE ? ends[end] : ends2[i];
        }
    }
    if (ends[0] && ends[1] &&
        (ends[0]->kind == ACCESS_KIND_WRITE || ends[1]->kind == ACCESS_KIND_WRITE))
        best = (struct pair){
            .access = ends[1], .partner = ends[0], .status = best.status, .by_thread = by_thread};
    return best;
}

static int compare_sides(const void *left, const void *right)
{
    struct side *a = *(struct side *const *)left, *b = *(struct side *const *)right;
    if (a->rank != b->rank)
        return COMPARE(a->rank - 1, b->rank - 1);
    if (a->writes != b->writes)
        return COMPARE(b->writes, a->writes);
    return strcmp(names_party(a->party), names_party(b->party));
}

static void gather_sides(struct sides *sides, const struct race *race, const struct pair *best)
{
    const struct schedule *schedule = race->ruling ? race->ruling->schedule : NULL;
    struct access *write = pair_write(best), *other = pair_other(best);
    add_to_side(sides, write, best->by_thread)->rank = 1;
    add_to_side(sides, other, best->by_thread)->rank = 2;
    VEC_EACH (pair, race->pairs) {
        bool confirmed = schedule && is_scheduled(schedule, pair->access, pair->by_thread);
        bool counts =
            pair->status.state == race->state && (!schedule || race->state == PAIR_RACING);
        if (counts || confirmed)
            add_to_side(sides, pair->access, pair->by_thread);
        if (counts || (confirmed && is_scheduled(schedule, pair->partner, pair->by_thread)))
            add_to_side(sides, pair->partner, pair->by_thread);
    }
    VEC_SORT(sides->all, compare_sides);
}

static uint64_t likeness(struct access *access)
{
    uint64_t hash = hash_mix(access->record->op, (uintptr_t)lockset_of(access));
    return hash_mix(hash_words(hash, access->frames, access->depth), access->unfinished);
}

/* Putting the old value back under the same locks adds nothing to the write before it. */
static bool only_restores(const struct race *race, const struct side *side, struct access *access)
{
    if (race->kind == RACE_MEMORY || access->kind != ACCESS_KIND_WRITE ||
        access != VEC_LAST(side->accesses))
        return false;
    VEC_EACH (earlier, side->accesses) {
        if ((*earlier)->kind == ACCESS_KIND_WRITE && *earlier != access)
            return (*earlier)->record->old_value == access->value &&
                   lockset_of(*earlier) == lockset_of(access);
    }
    return false;
}

static void describe_sides(struct finding *finding, const struct sides *sides)
{
    const struct race *race = finding->race;
    VEC(struct report_access) shown_accesses = {0};
    for (size_t i = 0; i < sides->all.count && i < MOST_SHOWN_PARTIES; i++) {
        struct side *side = sides->all.items[i];
        uint64_t shown[MOST_SHOWN_ACCESSES];
        size_t count = 0, first = shown_accesses.count;
        VEC_SORT(side->accesses, compare_accesses);
        VEC_EACH (access, side->accesses) {
            if (access > side->accesses.items && access[-1] == *access)
                continue;
            uint64_t like = likeness(*access);
            size_t twin = 0;
            while (twin < count && shown[twin] != like)
                twin++;
            (*access)->racing = true;
            if (twin < count) {
                shown_accesses.items[first + twin].count += (*access)->calls;
            } else if (count < MOST_SHOWN_ACCESSES && !only_restores(race, side, *access)) {
                shown[count++] = like;
                VEC_PUSH(shown_accesses, describe_access(*access, side->by_thread, true));
            }
        }
    }
    finding->accesses = arena_copy(&race->image->model->arena, shown_accesses.items,
                                   shown_accesses.count, sizeof *shown_accesses.items);
    finding->access_count = shown_accesses.count;
    VEC_FREE(shown_accesses);
}

static void name_parties(struct finding *finding, const struct sides *sides, bool by_thread)
{
    const struct race *race = finding->race;
    struct arena *arena = &race->image->model->arena;
    text_list parties = {0}, users = {0}, names = {0};
    struct sides bystanders = {0};
    member_list members = {0};
    VEC_EACH (side, sides->all) {
        VEC_SORT((*side)->accesses, compare_accesses);
        describe_member(&members, &(*side)->accesses, (*side)->by_thread, true);
        VEC_PUSH(parties, names_party((*side)->party));
        VEC_PUSH(users, VEC_LAST(parties));
    }
    /* Which writer a memory race is pinned on varies from run to run, so all of them count. */
    const access_list *lists[] = {race->kind == RACE_MEMORY ? &race->image->accesses
                                                            : &race->variable->accesses,
                                  race->kind == RACE_MEMORY ? NULL : &race->variable->inherited};
    for (size_t i = 0; i < COUNT_OF(lists) && lists[i]; i++) {
        VEC_EACH (access, *lists[i]) {
            struct party *party = access_party(*access, by_thread);
            if (access_is_harness(*access) ||
                (race->kind == RACE_MEMORY && (*access)->kind != ACCESS_KIND_WRITE))
                continue;
            if (!map_get(&sides->by_party, &party, sizeof(struct party *)))
                add_to_side(&bystanders, *access, by_thread);
        }
    }
    VEC_EACH (side, bystanders.all) {
        VEC_PUSH(users, names_party((*side)->party));
        describe_member(&members, &(*side)->accesses, by_thread, false);
    }
    VEC_PUSH(names, race->name);
    VEC_EACH (pair, race->pairs) {
        if (race->kind == RACE_MEMORY && pair->access->kind != ACCESS_KIND_CHILD &&
            names.count < MOST_VARIABLES)
            VEC_PUSH(names, pair->access->name);
    }
    finding->parties = describe_texts(arena, &parties);
    finding->users = describe_texts(arena, &users);
    finding->variables = describe_texts(arena, &names);
    finding->members = arena_copy(arena, members.items, members.count, sizeof *members.items);
    finding->member_count = members.count;
    VEC_FREE(members);
    free_sides(&bystanders);
}

const char *describe_command(const struct recording *recording)
{
    VEC_EACH (image, recording->model->images) {
        if ((*image)->record->head.flags & IMAGE_ROOT)
            return image_command((*image)->record);
    }
    return "COMMAND";
}

const char *describe_libc(const struct image *image)
{
    const struct record_image *record = image->record;
    if (record->libc == LIBC_GLIBC)
        return arena_format(&image->model->arena, "glibc %u.%u", record->libc_major,
                            record->libc_minor);
    return record->libc == LIBC_MUSL ? "musl" : record->libc == LIBC_APPLE ? "macOS" : "this libc";
}

static const char *trace_option(const struct recording *recording)
{
    struct arena *arena = &recording->model->arena;
    const char *path = recording->path, *option = "";
    if (strcmp(path, "trace.bin") == 0 || strcmp(path, "./trace.bin") == 0)
        return option;
    if (!path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")])
        return arena_format(arena, "--trace %s ", path);
    for (const char *rest = path; *rest;) {
        int length = (int)strcspn(rest, "'");
        option = arena_format(arena, "%s%.*s%s", option, length, rest, rest[length] ? "'\\''" : "");
        rest += length + (rest[length] != '\0');
    }
    return arena_format(arena, "--trace '%s' ", option);
}

static void take_ruling(struct finding *finding, const struct ruling *ruling)
{
    finding->verdict = ruling->verdict;
    finding->guard = ruling->guard;
    finding->reason = ruling->reason;
    finding->fails = ruling->fails;
    finding->failing_test = ruling->failing_test;
    finding->failure = ruling->fails && !ruling->failure ? "" : ruling->failure;
    if (ruling->verdict == VERDICT_CONFIRMED)
        finding->evidence = EVIDENCE_CONFIRMED;
}

static enum language language_of(const struct image *image)
{
    static const char *const interpreters[] = {"node", "nodejs", "perl", "ruby", "java"};
    if (image->host & (HOST_RUST | HOST_GO | HOST_PYTHON))
        return image->host & HOST_PYTHON ? LANGUAGE_PYTHON
               : image->host & HOST_GO   ? LANGUAGE_GO
                                         : LANGUAGE_RUST;
    const char *program = path_base(image->executable);
    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        if (!starts_with(program, interpreters[i]))
            continue;
        const char *version = program + strlen(interpreters[i]);
        if (!version[strspn(version, "0123456789.")])
            return LANGUAGE_SCRIPT;
    }
    return LANGUAGE_C;
}

static const struct report_access *keep_access(struct access *access, bool by_thread)
{
    struct report_access described = describe_access(access, by_thread, true);
    return arena_copy(&access->thread->image->model->arena, &described, 1, sizeof described);
}

/* What the sentences and the fix are made from. */
static void describe_pair(struct finding *finding, const struct pair *pair)
{
    const struct race *race = finding->race;
    const struct lock *lock = pair->status.lock;
    struct access *write = pair_write(pair), *other = pair_other(pair);
    bool spins = race->ruling && race->ruling->demoted;
    finding->language = language_of(race->image);
    finding->by_thread = pair->by_thread;
    finding->write = keep_access(write, pair->by_thread);
    finding->other = keep_access(other, pair->by_thread);
    finding->libc = describe_libc(race->image);
    finding->write_in_std = lockset_has_std_lock(write);
    finding->other_in_std = lockset_has_std_lock(other);
    finding->searches_path =
        race->kind == RACE_INHERIT && !other->child_read && !other->inherited_in_doubt;
    finding->doubt_kind = spins ? DOUBT_SPIN : pair->status.doubt;
    finding->doubt_lock = lock && lock->name ? names_lock(race->image, lock->name) : NULL;
    finding->is_suspect = spins || (finding->verdict != VERDICT_CONFIRMED &&
                                    race->state != PAIR_RACING && pair->status.doubt != DOUBT_NONE);
    hazard_assess(finding, pair);
}

struct finding describe_race(const struct recording *recording, struct race *race)
{
    struct arena *arena = &race->image->model->arena;
    struct finding finding = {.kind = race->kind,
                              .evidence = race->observed ? EVIDENCE_OBSERVED : EVIDENCE_PREDICTED,
                              .variable = race->name,
                              .program = race->image->executable,
                              .package = programs_package(race->image),
                              .race = race};
    memcpy(finding.id, race->id, sizeof finding.id);
    if (race->ruling)
        take_ruling(&finding, race->ruling);

    struct pair best = best_pair(race);
    struct sides sides = {0};
    gather_sides(&sides, race, &best);
    describe_sides(&finding, &sides);
    name_parties(&finding, &sides, best.by_thread);
    free_sides(&sides);

    const struct access *read = pair_other(&best)->child_read;
    if (read) {
        struct report_access described = describe_access(read->original, false, true);
        described.through = path_base(read->thread->image->executable);
        finding.child_read = arena_copy(arena, &described, 1, sizeof described);
    }
    describe_pair(&finding, &best);
    sentences_explain(arena, &finding);
    bool unsettled = !race->ruling && race->state != PAIR_RACING;
    finding.replay = unsettled
                         ? arena_format(arena, "envrace run -- %s", describe_command(recording))
                         : arena_format(arena, "envrace replay %s%s -- %s", trace_option(recording),
                                        race->id, describe_command(recording));
    return finding;
}
