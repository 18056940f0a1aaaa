#include "report/findings/finding.h"

#include "analysis/model/deaths.h"
#include "analysis/model/names.h"
#include "report/findings/hazard.h"
#include "report/findings/members.h"
#include "report/findings/sentences.h"
#include "report/programs.h"
#include "trace/hash.h"

enum {
    MOST_SHOWN_PARTIES = 48,
    MOST_SHOWN_ACCESSES = 8,
    MOST_VARIABLES = 1000
};

static const char *const gone_names[] = {
    [DANGLING_FRAME] = "a buffer on the stack of a function that has returned",
    [DANGLING_LIBRARY] = "a string in a library that has been unloaded",
    [DANGLING_ARRAY] = "an array that has been freed",
    [DANGLING_TEXT] = "a string whose memory has been freed or used again"};

static uint64_t likeness(struct locksets *locksets, const struct access *access)
{
    uint64_t hash = hash_mix(access->op, (uintptr_t)lockset_of(locksets, access));
    return hash_mix(hash_words(hash, access->frames, access->depth),
                    access->unfinished || deaths_was_in_flight(access));
}

/* Putting the old value back under the same locks adds nothing to the write before it. */
static bool only_restores(struct locksets *locksets, const struct race_side *side,
                          const struct touch *touch)
{
    const struct access *access = touch->access;
    if (access->kind != ACCESS_KIND_WRITE || touch != VEC_LAST(side->touches))
        return false;
    VEC_EACH (each, side->touches) {
        const struct access *earlier = (*each)->access;
        if (earlier->kind == ACCESS_KIND_WRITE && earlier != access)
            return earlier->record->old_value == access->value &&
                   lockset_of(locksets, earlier) == lockset_of(locksets, access);
    }
    return false;
}

static void describe_sides(struct finding *finding, struct locksets *locksets,
                           const struct race_sides *sides)
{
    VEC(struct report_access) accesses = {0};
    for (size_t i = 0; i < sides->all.count && i < MOST_SHOWN_PARTIES; i++) {
        const struct race_side *side = sides->all.items[i];
        uint64_t shown[MOST_SHOWN_ACCESSES];
        size_t count = 0, first = accesses.count;
        VEC_EACH (touch, side->touches) {
            uint64_t like = likeness(locksets, (*touch)->access);
            size_t twin = 0;
            while (twin < count && shown[twin] != like)
                twin++;
            if (twin < count) {
                accesses.items[first + twin].count += (*touch)->access->calls;
            } else if (count < MOST_SHOWN_ACCESSES &&
                       (finding->kind == RACE_MEMORY || !only_restores(locksets, side, *touch))) {
                shown[count++] = like;
                VEC_PUSH(accesses, describe_touch(locksets, *touch, side->by_thread, true));
            }
        }
    }
    finding->accesses = arena_copy(&finding->race->among->image->model->arena, accesses.items,
                                   accesses.count, sizeof *accesses.items);
    finding->access_count = accesses.count;
    VEC_FREE(accesses);
}

static void name_parties(struct finding *finding, struct locksets *locksets,
                         const struct race_sides *sides, bool by_thread)
{
    const struct race *race = finding->race;
    struct arena *arena = &race->among->image->model->arena;
    text_list parties = {0}, users = {0}, names = {0};
    struct race_sides bystanders = {0};
    member_list members = {0};
    VEC_EACH (side, sides->all) {
        describe_member(&members, locksets, *side, true);
        VEC_PUSH(parties, names_party((*side)->party));
        VEC_PUSH(users, VEC_LAST(parties));
    }
    sides_gather_bystanders(&bystanders, race, sides, by_thread);
    VEC_EACH (side, bystanders.all) {
        VEC_PUSH(users, names_party((*side)->party));
        describe_member(&members, locksets, *side, false);
    }
    bool is_folded = race->kind != RACE_MEMORY && !race->history;
    if (!is_folded)
        VEC_PUSH(names, race->name);
    VEC_EACH (pair, race->pairs) {
        bool is_named = race->kind == RACE_MEMORY && pair->touch->access->kind != ACCESS_KIND_CHILD;
        if ((is_folded || (is_named && names.count < MOST_VARIABLES)))
            VEC_PUSH(names, pair->touch->name);
    }
    finding->parties = describe_texts(arena, &parties);
    finding->users = describe_texts(arena, &users);
    finding->variables = describe_texts(arena, &names);
    finding->members = arena_copy(arena, members.items, members.count, sizeof *members.items);
    finding->member_count = members.count;
    members_widen(finding);
    struct member *widened = finding->members + sides->all.count;
    for (size_t i = 0; i < bystanders.all.count; i++) {
        if (widened[i].could_race)
            widened[i].write =
                describe_kept_touch(locksets, bystanders.all.items[i]->touches.items[0], by_thread);
    }
    VEC_FREE(members);
    sides_free(&bystanders);
}

const char *describe_command(const struct recording *recording)
{
    VEC_EACH (image, recording->model->images) {
        if ((*image)->record->head.flags & IMAGE_ROOT)
            return image_command((*image)->record);
    }
    return "COMMAND";
}

bool describe_is_service(const struct model *model)
{
    if (model->summary.marks & RUN_RAN_TESTS || model->summary.ending.kind != ENDING_UNKNOWN)
        return false;
    VEC_EACH (each, model->images) {
        const struct image *image = *each;
        bool is_inits = each == model->images.items && image->record->parent_pid <= 1;
        bool never_exited =
            image->threaded && !image->exit && !image->is_replaced &&
            (image->is_running || image->open_calls.count || !(image->host & HOST_GO));
        if (is_inits || never_exited || image->long_since)
            return true;
    }
    return false;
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

static void take_verdict(struct finding *finding, const struct verdict *verdict)
{
    struct arena *arena = &verdict->among->image->model->arena;
    struct failing_test *tests = arena_allocate(arena, verdict->failures.count, sizeof *tests);
    VEC_EACH (failure, verdict->failures) {
        tests[finding->failing_test_count++] =
            (struct failing_test){.test = failure->test,
                                  .failure = failure->message ? failure->message : "",
                                  .hangs = failure->hangs,
                                  .needs_leftover = failure->needs_leftover,
                                  .trials = failure->trials,
                                  .damage = failure->damage};
        finding->trials.forced_runs += failure->trials.forced_runs;
        finding->trials.forced_failures += failure->trials.forced_failures;
        finding->trials.control_runs += failure->trials.control_runs;
        finding->trials.control_failures += failure->trials.control_failures;
    }
    finding->failing_tests = tests;
    finding->fails = verdict->failures.count;
    finding->failing_test = finding->fails ? tests->test : NULL;
    finding->failure = finding->fails ? tests->failure : NULL;
    finding->verdict = verdict->kind;
    finding->guard = verdict->guard;
    finding->reason = verdict->reason;
    finding->latent = verdict->latent;
    finding->orders_tried = verdict->orders_tried;
    finding->depth = verdict->depth;
    finding->unexplained = verdict->unexplained;
    finding->unfinished = verdict->unfinished;
    if (verdict->kind == VERDICT_CONFIRMED)
        finding->evidence = EVIDENCE_CONFIRMED;
}

static const struct report_access *as_late(const struct report_access *described,
                                           const struct touch *touch, const struct party *stray)
{
    const struct access *access = touch->access;
    if (access->test != stray || touch->test != stray ||
        !(described->only_in_rerun || thread_may_outlive_test(access->thread)))
        return described;
    struct report_access late = *described;
    late.outlives_test = true;
    return arena_copy(&access->thread->image->model->arena, &late, 1, sizeof late);
}

/* Reruns have shown that these threads can outlive their tests, whether or not they did. */
static void mark_strays(struct finding *finding, const struct pair *pair, const party_list *strays)
{
    VEC_EACH (test, *strays) {
        finding->write = as_late(finding->write, pair_write(pair), *test);
        finding->other = as_late(finding->other, pair_other(pair), *test);
        for (size_t i = 0; i < finding->member_count; i++)
            finding->members[i].has_stray |= strcmp(finding->members[i].party, (*test)->name) == 0;
    }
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

/* What the sentences and the fix are made from. */
static void describe_pair(struct finding *finding, const struct races *current,
                          const struct pair *pair, const struct verdict *verdict)
{
    const struct race *race = finding->race;
    const struct lock *lock = pair->status.lock;
    const struct touch *write = pair_write(pair), *other = pair_other(pair);
    bool is_undecided = verdict && verdict->kind == VERDICT_UNDECIDED;
    finding->language = language_of(current->image);
    finding->by_thread = pair->by_thread;
    finding->write = describe_kept_touch(current->locksets, write, pair->by_thread);
    finding->other = describe_kept_touch(current->locksets, other, pair->by_thread);
    finding->libc = describe_libc(current->image);
    finding->write_in_std = lockset_has_std_lock(current->locksets, write->access);
    finding->other_in_std = lockset_has_std_lock(current->locksets, other->access);
    finding->searches_path = race->kind == RACE_INHERIT && !other->child_read && !other->doubt;
    if (race->kind == RACE_DANGLING)
        finding->gone = gone_names[race->dangling_cause];
    finding->doubt_kind = is_undecided ? verdict->doubt : pair->status.doubt;
    finding->doubt_lock = lock && lock->name ? names_lock(current->image, lock->name) : NULL;
    finding->is_suspect = race_is_suspect(race, verdict);
    hazard_assess(finding, current, pair);
}

static const struct report_access *describe_child_read(const struct recording *recording,
                                                       const struct access *read)
{
    const struct image *child = read->thread->image;
    const struct races *races = recording_races_of(recording, child);
    struct touch touch = touch_of_access(read);
    struct report_access described =
        describe_touch(races ? races->locksets : NULL, &touch, false, true);
    described.through = path_base(child->executable);
    return arena_copy(&recording->model->arena, &described, 1, sizeof described);
}

struct finding describe_race(const struct recording *recording, const struct race *race,
                             const struct verdict *verdict)
{
    struct arena *arena = &recording->model->arena;
    const struct races *current = recording_races_of(recording, race->among->image);
    struct finding finding = {.kind = race->kind,
                              .evidence = race->observed ? EVIDENCE_OBSERVED : EVIDENCE_PREDICTED,
                              .variable = race->name,
                              .program = current->image->executable,
                              .package = programs_package(current->image),
                              .race = race};
    memcpy(finding.id, race->id, sizeof finding.id);
    if (verdict)
        take_verdict(&finding, verdict);

    struct pair best = sides_best_pair(race, verdict);
    describe_pair(&finding, current, &best, verdict);
    struct race_sides sides = {0};
    sides_gather(&sides, race, verdict);
    describe_sides(&finding, current->locksets, &sides);
    name_parties(&finding, current->locksets, &sides, best.by_thread);
    sides_free(&sides);
    if (verdict)
        mark_strays(&finding, &best, &verdict->strays);

    if (pair_other(&best)->child_read)
        finding.child_read = describe_child_read(recording, pair_other(&best)->child_read);
    if (recording_obstacle(recording, current->image) && finding.verdict != VERDICT_CONFIRMED &&
        race->kind != RACE_DANGLING) {
        finding.is_suspect = true;
        finding.doubt_kind = DOUBT_NAMES;
    }
    if (current->image->host & HOST_PYTHON_UNKNOWN) {
        finding.is_suspect = true;
        finding.doubt_kind = DOUBT_HOST;
    }
    sentences_explain(arena, &finding);
    /* No order of threads has a part in a dangling pointer. */
    if (race->kind == RACE_DANGLING || describe_is_service(recording->model))
        return finding;
    bool unsettled = finding.is_suspect && (!verdict || race_is_only_possible(race));
    finding.replay = unsettled
                         ? arena_format(arena, "envrace run -- %s", describe_command(recording))
                         : arena_format(arena, "envrace replay %s%s -- %s", trace_option(recording),
                                        race->id, describe_command(recording));
    return finding;
}
