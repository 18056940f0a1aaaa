#include "report/finding.h"

#include <inttypes.h>

#include "analysis/model/children.h"
#include "analysis/model/names.h"
#include "trace/hash.h"

enum {
    MOST_SHOWN_PARTIES = 48,
    MOST_SHOWN_ACCESSES = 8,
    MOST_VARIABLES = 1000
};

static const char *const op_names[OP_END] = {"",         "getenv", "secure_getenv", "setenv",
                                             "unsetenv", "putenv", "clearenv",      "spawn",
                                             "spawn",    "spawn"};

/* One party's part in a case. */
struct side {
    struct party *party;
    bool by_thread;
    bool writes;
    size_t rank; /* 1 and 2 for the pair that shows the race best, else 0 */
    event_list events;
};

struct sides {
    VEC(struct side *) all;
    struct map by_party;
    struct arena arena;
};

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

struct texts describe_texts(struct arena *arena, text_list *list)
{
    VEC_SORT(*list, compare_texts);
    size_t count = 0;
    VEC_EACH (text, *list) {
        if (!count || strcmp(list->items[count - 1], *text) != 0)
            list->items[count++] = *text;
    }
    struct texts texts = {arena_copy(arena, list->items, count, sizeof *list->items), count};
    VEC_FREE(*list);
    return texts;
}

static struct texts lock_names(struct event *event, bool certain)
{
    const struct lockset *set = holds_of(event);
    struct image *image = event->thread->image;
    text_list names = {0};
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        bool is_lock = !hold->lock->sampled || hold->lock->sampled->is_likely;
        if (!hold->lock->name || (hold->certain && is_lock) != certain)
            continue;
        const char *name = naming_lock(image, hold->lock->name);
        if (hold->mode == HOLD_SHARED)
            name = hold->lock->doubt == DOUBT_SERIAL_KEY
                       ? "#[parallel]"
                       : arena_format(&image->model->arena, "%s (for reading)", name);
        VEC_PUSH(names, name);
    }
    return describe_texts(&image->model->arena, &names);
}

struct report_access describe_access(struct event *event, bool by_thread, bool with_stack)
{
    const struct thread *thread = event->thread;
    struct arena *arena = &thread->image->model->arena;
    bool is_child = event->kind == EVENT_CHILD;
    struct report_access access = {
        .op = op_names[event->record->op],
        .writes = event->kind == EVENT_WRITE,
        .variable = is_child && event == event->original ? "environ" : event->name,
        .value = !is_child && event->record->extra_size ? access_extra(event->record) : NULL,
        .test = event->test ? event->test->name : NULL,
        .thread = thread->name ? thread->name : arena_format(arena, "thread %" PRIu32, thread->id),
        .party = naming_party(event_party(event, by_thread)),
        .through = is_child ? offspring_program(event) : naming_libc_entry(event),
        .locks = lock_names(event, true),
        .doubtful_locks = lock_names(event, false),
        .count = event->calls,
        .crashed = event->unfinished && !thread->image->exit};
    if (with_stack)
        access.stack = naming_event_stack(event, &access.depth);
    return access;
}

static struct side *add_to_side(struct sides *sides, struct event *event, bool by_thread)
{
    struct party *party = event_party(event, by_thread);
    void **place = map_place(&sides->by_party, &party, sizeof(struct party *));
    if (!*place) {
        *place = arena_copy(&sides->arena, &(struct side){.party = party, .by_thread = by_thread},
                            1, sizeof(struct side));
        VEC_PUSH(sides->all, *place);
    }
    struct side *side = *place;
    side->writes |= event->kind == EVENT_WRITE;
    if (!side->events.count || VEC_LAST(side->events) != event)
        VEC_PUSH(side->events, event);
    return side;
}

static bool is_scheduled(const struct schedule *schedule, const struct event *event, bool by_thread)
{
    const struct party *party = event_party(event, by_thread);
    bool found = party == schedule->lead;
    for (size_t i = 0; !found && i < schedule->other_count; i++)
        found = party == schedule->others[i];
    return found;
}

/* The claim between the parties that a rerun confirmed, if the case has one. */
static struct claim best_claim(const struct case_file *file)
{
    const struct schedule *schedule = file->ruling ? file->ruling->schedule : NULL;
    struct claim best = file->claims.items[0];
    if (!schedule)
        return best;
    struct event *ends[2] = {NULL, NULL};
    bool by_thread = schedule->casting != CAST_BY_TEST;
    VEC_EACH (claim, file->claims) {
        struct event *pair[] = {claim->event, claim->partner};
        const struct party *a = event_party(pair[0], by_thread),
                           *b = event_party(pair[1], by_thread);
        if ((a == schedule->lead && b == schedule->others[0]) ||
            (b == schedule->lead && a == schedule->others[0]))
            return *claim;
        for (int i = 0; i < 2; i++) {
            const struct party *party = event_party(pair[i], by_thread);
            int end = party == schedule->lead ? 0 : party == schedule->others[0] ? 1 : -1;
            if (end >= 0 && (!ends[end] || pair[i]->kind == EVENT_WRITE))
                ends[end] = ends[end] && ends[end]->kind == EVENT_WRITE ? ends[end] : pair[i];
        }
    }
    if (ends[0] && ends[1] && (ends[0]->kind == EVENT_WRITE || ends[1]->kind == EVENT_WRITE))
        best = (struct claim){.event = ends[1],
                              .partner = ends[0],
                              .judgement = best.judgement,
                              .by_thread = by_thread};
    return best;
}

static int compare_sides(const void *left, const void *right)
{
    struct side *a = *(struct side *const *)left, *b = *(struct side *const *)right;
    if (a->rank != b->rank)
        return COMPARE(a->rank - 1, b->rank - 1);
    if (a->writes != b->writes)
        return COMPARE(b->writes, a->writes);
    return strcmp(naming_party(a->party), naming_party(b->party));
}

static void gather_sides(struct sides *sides, const struct case_file *file,
                         const struct claim *best)
{
    const struct schedule *schedule = file->ruling ? file->ruling->schedule : NULL;
    /* The party with fewer locks comes first, as it is the one to change. */
    struct event *write = claim_write(best), *other = claim_other(best);
    bool write_first = lock_names(write, true).count <= lock_names(other, true).count;
    add_to_side(sides, write, best->by_thread)->rank = write_first ? 1 : 2;
    add_to_side(sides, other, best->by_thread)->rank = write_first ? 2 : 1;
    VEC_EACH (claim, file->claims) {
        bool confirmed = schedule && is_scheduled(schedule, claim->event, claim->by_thread);
        bool counts = claim->judgement.standing == file->standing &&
                      (!schedule || file->standing == STANDING_RACING);
        if (counts || confirmed)
            add_to_side(sides, claim->event, claim->by_thread);
        if (counts || (confirmed && is_scheduled(schedule, claim->partner, claim->by_thread)))
            add_to_side(sides, claim->partner, claim->by_thread);
    }
    VEC_SORT(sides->all, compare_sides);
}

static uint64_t likeness(struct event *event)
{
    uint64_t hash = hash_mix(event->record->op, (uintptr_t)holds_of(event));
    return hash_mix(hash_words(hash, event->frames, event->depth), event->unfinished);
}

/* Putting the old value back under the same locks adds nothing to the write before it. */
static bool only_restores(const struct case_file *file, const struct side *side,
                          struct event *event)
{
    if (file->kind == RACE_MEMORY || event->kind != EVENT_WRITE || event != VEC_LAST(side->events))
        return false;
    VEC_EACH (earlier, side->events) {
        if ((*earlier)->kind == EVENT_WRITE && *earlier != event)
            return (*earlier)->record->old_value == event->value &&
                   holds_of(*earlier) == holds_of(event);
    }
    return false;
}

static void describe_sides(struct finding *finding, const struct sides *sides)
{
    const struct case_file *file = finding->case_file;
    VEC(struct report_access) accesses = {0};
    for (size_t i = 0; i < sides->all.count && i < MOST_SHOWN_PARTIES; i++) {
        struct side *side = sides->all.items[i];
        uint64_t shown[MOST_SHOWN_ACCESSES];
        size_t count = 0, first = accesses.count;
        VEC_SORT(side->events, compare_events);
        VEC_EACH (event, side->events) {
            if (event > side->events.items && event[-1] == *event)
                continue;
            uint64_t like = likeness(*event);
            size_t twin = 0;
            while (twin < count && shown[twin] != like)
                twin++;
            (*event)->racing = true;
            if (twin < count) {
                accesses.items[first + twin].count += (*event)->calls;
            } else if (count < MOST_SHOWN_ACCESSES && !only_restores(file, side, *event)) {
                shown[count++] = like;
                VEC_PUSH(accesses, describe_access(*event, side->by_thread, true));
            }
        }
    }
    finding->accesses = arena_copy(&file->image->model->arena, accesses.items, accesses.count,
                                   sizeof *accesses.items);
    finding->access_count = accesses.count;
    VEC_FREE(accesses);
}

static void name_parties(struct finding *finding, const struct sides *sides, bool by_thread)
{
    const struct case_file *file = finding->case_file;
    struct arena *arena = &file->image->model->arena;
    text_list parties = {0}, users = {0}, names = {0};
    struct map seen = {0};
    VEC_EACH (side, sides->all) {
        VEC_PUSH(parties, naming_party((*side)->party));
        VEC_PUSH(users, VEC_LAST(parties));
    }
    /* Which writer a memory race is pinned on varies from run to run, so all of them count. */
    const event_list *lists[] = {file->kind == RACE_MEMORY ? &file->image->events
                                                           : &file->variable->events,
                                 file->kind == RACE_MEMORY ? NULL : &file->variable->inherited};
    for (size_t i = 0; i < COUNT_OF(lists) && lists[i]; i++) {
        VEC_EACH (event, *lists[i]) {
            struct party *party = event_party(*event, by_thread);
            if (event_is_harness(*event) ||
                (file->kind == RACE_MEMORY && (*event)->kind != EVENT_WRITE))
                continue;
            void **place = map_place(&seen, &party, sizeof(struct party *));
            if (!*place)
                VEC_PUSH(users, naming_party(party));
            *place = party;
        }
    }
    VEC_PUSH(names, file->name);
    VEC_EACH (claim, file->claims) {
        if (file->kind == RACE_MEMORY && claim->event->kind != EVENT_CHILD &&
            names.count < MOST_VARIABLES)
            VEC_PUSH(names, claim->event->name);
    }
    finding->parties = describe_texts(arena, &parties);
    finding->users = describe_texts(arena, &users);
    finding->variables = describe_texts(arena, &names);
    map_free(&seen);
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

struct finding describe_case(const struct recording *recording, struct case_file *file)
{
    struct arena *arena = &file->image->model->arena;
    struct finding finding = {.kind = file->kind,
                              .evidence = file->observed ? EVIDENCE_OBSERVED : EVIDENCE_PREDICTED,
                              .variable = file->name,
                              .program = file->image->executable,
                              .case_file = file};
    memcpy(finding.id, file->id, sizeof finding.id);
    if (file->ruling)
        take_ruling(&finding, file->ruling);

    struct claim best = best_claim(file);
    struct sides sides = {0};
    gather_sides(&sides, file, &best);
    describe_sides(&finding, &sides);
    name_parties(&finding, &sides, best.by_thread);
    VEC_EACH (side, sides.all)
        VEC_FREE((*side)->events);
    VEC_FREE(sides.all);
    map_free(&sides.by_party);
    arena_free(&sides.arena);

    const struct event *read = claim_other(&best)->child_read;
    if (read) {
        struct report_access access = describe_access(read->original, false, true);
        access.through = path_base(read->thread->image->executable);
        finding.child_read = arena_copy(arena, &access, 1, sizeof access);
    }
    wording_explain(&finding, &best);
    bool unsettled = !file->ruling && file->standing != STANDING_RACING;
    finding.replay = unsettled
                         ? arena_format(arena, "envrace run -- %s", describe_command(recording))
                         : arena_format(arena, "envrace replay %s%s -- %s", trace_option(recording),
                                        file->id, describe_command(recording));
    return finding;
}
