#include "audit/readers.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/names.h"
#include "analysis/races/finders.h"
#include "report/finding.h"
#include "report/sentences.h"

struct image_readers {
    touch_list all;
    touch_list outside_std;
    struct map guarded; /* the reads whose race reruns have cleared */
};

/* A pair with what speaks against it. */
struct suspicion {
    struct pair pair;
    const char *doubt;
};

static void note_guarded(struct image_readers *found, const struct recording *recording,
                         const struct races *races)
{
    VEC_EACH (race, races->all) {
        const struct verdict *verdict = recording_verdict(recording, *race);
        if ((*race)->kind != RACE_MEMORY || !verdict || verdict->kind != VERDICT_GUARDED)
            continue;
        VEC_EACH (pair, (*race)->pairs)
            *map_place(&found->guarded, &pair_other(pair)->access, sizeof(struct access *)) = found;
    }
}

static const struct image_readers *
readers_of(struct readers *readers, const struct recording *recording, const struct races *races)
{
    void **slot = map_place(&readers->by_image, &races, sizeof(struct races *));
    if (*slot)
        return *slot;
    struct image_readers *found = *slot = arena_allocate(&readers->arena, 1, sizeof *found);
    VEC_PUSH(readers->all, found);
    VEC_EACH (access, races->image->accesses) {
        if (!access_is_concurrent(*access) || !memory_is_at_risk(races, *access))
            continue;
        VEC_PUSH(found->all, memory_touch(races, &readers->arena, *access));
        if (!lockset_has_std_lock(races->locksets, *access))
            VEC_PUSH(found->outside_std, VEC_LAST(found->all));
    }
    note_guarded(found, recording, races);
    return found;
}

/*
 * Rust's channels and scopes order threads with atomics, which the analysis never rules out. An
 * audit asks whether there was any sign of that: a wake-up between the two calls, or the end of the
 * earlier one's thread. A thread that was simply running beside the write can read during it.
 */
static const char *sign_of_order(const struct races *races, const struct pair *pair)
{
    const struct access *one = pair->touch->access, *other = pair->partner->access;
    const struct access *first = one->seq < other->seq ? one : other;
    const struct record_head *end = first->thread->end;
    if (clocks_order(races->clocks, one, other) != UNORDERED)
        return "one thread woke the other between the two calls, as a channel or a lock would";
    /* Nobody joins a scope's threads. One that is joined later was not known to have ended. */
    if (end && !first->thread->is_joined && end->seq < (first == one ? other : one)->seq)
        return "one thread had ended before the other's call, and may have been waited for";
    return NULL;
}

static const char *doubt_of(struct arena *arena, const struct races *races,
                            const struct image_readers *found, const struct pair *pair)
{
    const struct lock *lock = pair->status.lock;
    if (map_get(&found->guarded, &pair_other(pair)->access, sizeof(struct access *)))
        return "reruns found it kept apart from the writes that they tried";
    if (pair->status.state == PAIR_RACING)
        return NULL;
    /* Threads of one #[serial] test share its lock, which keeps nothing apart. */
    if (pair->status.doubt == DOUBT_ATOMICS)
        return sign_of_order(races, pair);
    return sentences_doubt(
        arena, &(struct finding){
                   .doubt_kind = pair->status.doubt,
                   .doubt_lock = lock && lock->name ? names_lock(races->image, lock->name) : NULL,
                   .by_thread = pair->by_thread});
}

/* Every write counts, also one that this libc would survive: another frees the old value. */
static void suspect_in_image(struct readers *readers, const struct write *writes, size_t count,
                             struct suspicion *best)
{
    const struct races *races =
        recording_races_of(writes->recording, writes->access->thread->image);
    if (!races || !races->image->threaded)
        return;
    const struct image_readers *found = readers_of(readers, writes->recording, races);
    touch_list touches = {0};
    bool all_under_std = true;
    for (size_t i = 0; i < count; i++) {
        if (!access_is_concurrent(writes[i].access))
            continue;
        VEC_PUSH(touches, memory_touch(races, &readers->arena, writes[i].access));
        all_under_std = all_under_std && lockset_has_std_lock(races->locksets, writes[i].access);
    }
    const touch_list *reads = all_under_std ? &found->outside_std : &found->all;
    pair_list pairs = {0};
    if (touches.count && reads->count) {
        VEC_EACH (read, *reads)
            VEC_PUSH(touches, *read);
        VEC_SORT(touches, compare_touches);
        struct pairing pairing = races_pairing(races, true);
        pairing.writes_conflict = false;
        pairs_find(&pairing, &touches, &pairs);
    }
    for (size_t i = 0; i < pairs.count && (!best->pair.touch || best->doubt); i++) {
        const struct pair *pair = &pairs.items[i];
        if (pair_other(pair)->access->kind == ACCESS_KIND_WRITE)
            continue;
        const char *doubt = doubt_of(&readers->arena, races, found, pair);
        if (!best->pair.touch || !doubt)
            *best = (struct suspicion){*pair, doubt};
    }
    VEC_FREE(pairs);
    VEC_FREE(touches);
}

/* What the user's code called; without any, the last function of std's before another crate's. */
static const char *function_called(struct stack stack)
{
    bool has_users = false;
    for (size_t i = 0; i < stack.depth; i++)
        has_users |= stack.frames[i].is_user;
    const char *called = NULL;
    for (size_t i = 0; i < stack.depth && !stack.frames[i].is_user; i++) {
        const char *function = stack.frames[i].function;
        if (!has_users && called && function && !strstr(function, "std::") &&
            !rust_is_standard(function))
            break;
        called = function ? function : called;
    }
    return called;
}

static struct audit_reader describe(struct project *project, const struct suspicion *suspicion)
{
    const struct pair *pair = &suspicion->pair;
    const struct access *read = pair_other(pair)->access;
    struct report_access described = describe_touch(NULL, pair_other(pair), pair->by_thread, false);
    struct stack stack = stack_of_access(read);
    const struct frame *line = stack_users_line(stack);
    const struct frame *start = line ? NULL : stack_users_line(stack_of_start(read->thread));
    const char *under = function_called(stack);
    if (under)
        under = arena_text(project->arena, labels_short_function(&project->labels, under));
    return (struct audit_reader){
        .call =
            read->flags & ACCESS_IN_LIBC && described.through ? described.through : described.op,
        .under = under,
        .variable = described.variable,
        .party = described.party,
        .writer = names_party(touch_party(pair_write(pair), pair->by_thread)),
        .place = project_line_of(project, line ? line : start),
        .is_threads_start = start,
        .doubt = arena_text(project->arena, suspicion->doubt)};
}

const struct audit_reader *readers_find(struct readers *readers, struct project *project,
                                        const write_list *writes, const struct access **met)
{
    struct suspicion best = {0};
    for (size_t first = 0, end = 0; first < writes->count && (!best.pair.touch || best.doubt);
         first = end) {
        const struct image *image = writes->items[first].access->thread->image;
        while (end < writes->count && writes->items[end].access->thread->image == image)
            end++;
        suspect_in_image(readers, writes->items + first, end - first, &best);
    }
    if (!best.pair.touch)
        return NULL;
    *met = pair_write(&best.pair)->access;
    struct audit_reader reader = describe(project, &best);
    return arena_copy(project->arena, &reader, 1, sizeof reader);
}

void readers_free(struct readers *readers)
{
    VEC_EACH (found, readers->all) {
        VEC_FREE((*found)->all);
        VEC_FREE((*found)->outside_std);
        map_free(&(*found)->guarded);
    }
    VEC_FREE(readers->all);
    map_free(&readers->by_image);
    arena_free(&readers->arena);
}
