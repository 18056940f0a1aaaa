#include "audit/readers.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/deaths.h"
#include "analysis/model/names.h"
#include "analysis/races/finders.h"
#include "audit/hidden_locks.h"
#include "report/findings/finding.h"
#include "report/findings/sentences.h"

/* READ was under way during each write with a seq in this range, in the run or in a rerun. */
struct meeting {
    const struct access *read;
    uint32_t first_write;
    uint32_t last_write;
};

struct image_readers {
    touch_list all;
    touch_list outside_std;
    struct map guarded; /* the reads whose race reruns have cleared */
    VEC(struct meeting) meetings;
};

/* A pair with what speaks against it. */
struct suspicion {
    struct pair pair;
    const char *doubt;
};

static void note_verdicts(struct image_readers *found, const struct recording *recording,
                          const struct races *races)
{
    VEC_EACH (race, races->all) {
        const struct verdict *verdict = recording_verdict(recording, *race);
        if ((*race)->kind != RACE_MEMORY || !verdict)
            continue;
        VEC_EACH (pair, (*race)->pairs) {
            if (verdict->kind == VERDICT_GUARDED)
                *map_place(&found->guarded, &pair_other(pair)->access, sizeof(struct access *)) =
                    found;
        }
        VEC_EACH (witness, verdict->witnesses) {
            if (verdict->kind == VERDICT_CONFIRMED && witness->write && witness->other)
                VEC_PUSH(found->meetings,
                         (struct meeting){witness->other->access, witness->write->access->seq,
                                          witness->write->access->seq});
        }
    }
}

static void note_meetings(struct image_readers *found, const struct image *image)
{
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_meeting *record = (const void *)image->records[i];
        const struct access *read =
            record->head.type == RECORD_MEETING ? image_access(image, record->read_seq) : NULL;
        if (read)
            VEC_PUSH(found->meetings,
                     (struct meeting){read, record->first_write, record->last_write});
    }
    VEC_EACH (read, found->all) {
        const struct access *access = (*read)->access, *fatal = deaths_write_met(access);
        uint32_t write = fatal ? fatal->seq : access->overlaps;
        if (write)
            VEC_PUSH(found->meetings, (struct meeting){access, write, write});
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
    note_meetings(found, races->image);
    note_verdicts(found, recording, races);
    return found;
}

/*
 * Two threads may be ordered by anything that they share, so only a meeting accuses them. Two tests
 * share only what a static leads to, and the statics are seen.
 */
static const char *doubt_of(struct arena *arena, const struct races *races,
                            const struct image_readers *found, const struct pair *pair)
{
    const struct lock *lock = pair->status.lock;
    if (map_get(&found->guarded, &pair_other(pair)->access, sizeof(struct access *)))
        return "reruns found it kept apart from the writes that they tried";
    if (pair->status.state == PAIR_RACING && !pair->by_thread)
        return hidden_lock_doubt(arena, races->locksets, pair_write(pair)->access,
                                 pair_other(pair)->access);
    if (pair->status.state == PAIR_RACING || pair->status.doubt == DOUBT_ATOMICS)
        return "the two calls were not seen to meet, and an atomic flag, a message or a lock on "
               "the heap may keep them apart";
    return sentences_doubt(
        arena, &(struct finding){
                   .doubt_kind = pair->status.doubt,
                   .doubt_lock = lock && lock->name ? names_lock(races->image, lock->name) : NULL,
                   .by_thread = pair->by_thread});
}

/* The first of WRITES, which are sorted, from SEQ on; or NULL. */
static const struct touch *write_from(const touch_list *writes, uint32_t seq)
{
    size_t low = 0, high = writes->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (writes->items[middle]->access->seq < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return low < writes->count ? writes->items[low] : NULL;
}

static bool find_meeting(struct readers *readers, const struct races *races,
                         const struct image_readers *found, const touch_list *writes,
                         struct pair *pair)
{
    struct pairing pairing = races_pairing(races, true);
    VEC_EACH (meeting, found->meetings) {
        const struct access *read = meeting->read;
        const struct touch *write = write_from(writes, meeting->first_write);
        if (!write || write->access->seq > meeting->last_write || !memory_is_at_risk(races, read))
            continue;
        struct touch other = touch_of_access(read);
        bool by_thread = !write->test || !other.test || write->test == other.test;
        /* What only a rerun showed has no locks on record, and was judged there. */
        if (access_is_recorded(read) &&
            pairs_judge(&pairing, write, &other, by_thread).state < PAIR_DOUBTFUL)
            continue;
        *pair = (struct pair){.touch = arena_copy(&readers->arena, &other, 1, sizeof other),
                              .partner = write,
                              .by_thread = by_thread};
        return true;
    }
    return false;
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
    VEC_SORT(touches, compare_touches);
    struct pair met;
    if (find_meeting(readers, races, found, &touches, &met)) {
        *best = (struct suspicion){met, NULL};
        VEC_FREE(touches);
        return;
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
        VEC_FREE((*found)->meetings);
        map_free(&(*found)->guarded);
    }
    VEC_FREE(readers->all);
    map_free(&readers->by_image);
    arena_free(&readers->arena);
}
