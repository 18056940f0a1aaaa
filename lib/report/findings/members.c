#include "report/findings/members.h"

#include "analysis/model/names.h"
#include "report/advice/fix.h"
#include "report/findings/accesses.h"
#include "report/findings/lock_refs.h"
#include "report/texts.h"

typedef VEC(struct lock_ref) lock_ref_list;

/* Fold the locks of one more access into LOCKS. */
static void add_locks(lock_ref_list *locks, const struct lock_refs *held, bool is_first,
                      bool writes)
{
    VEC_EACH (lock, *locks)
        lock->partly |= !fix_find_lock(held, lock);
    for (size_t i = 0; i < held->count; i++) {
        const struct lock_ref *now = &held->items[i];
        struct lock_ref *known =
            fix_find_lock(&(struct lock_refs){locks->items, locks->count}, now);
        if (known) {
            known->certain |= now->certain;
            known->shared = writes ? now->shared : known->shared && now->shared;
        } else {
            VEC_PUSH(*locks, *now);
            VEC_LAST(*locks).partly = !is_first;
        }
    }
}

/* A thread that never ends is taken for a pool's, which works for other tests by then. */
static bool has_stray(const struct touch *touch)
{
    const struct resource *resource = image_resource(touch->access->thread->image, touch->name);
    for (size_t i = 0; resource && i < resource->accesses.count; i++) {
        const struct access *access = resource->accesses.items[i];
        if (access->test == touch->test && access_outlives_test(access) && access->thread->end)
            return true;
    }
    return false;
}

void describe_member(member_list *members, struct locksets *locksets, const struct race_side *side,
                     bool racing)
{
    const struct touch *shown = side->touches.items[0];
    struct arena *arena = &shown->access->thread->image->model->arena;
    struct member member = {.party = names_party(side->party),
                            .test = shown->test ? shown->test->name : NULL,
                            .racing = racing};
    lock_ref_list locks = {0};
    text_list changes = {0};
    const struct lockset *previous = NULL;
    VEC_EACH (each, side->touches) {
        const struct access *access = (*each)->access;
        bool writes = access->kind == ACCESS_KIND_WRITE;
        if (writes && !member.writes)
            shown = *each;
        member.writes |= writes;
        if (writes && (!changes.count || VEC_LAST(changes) != (*each)->name))
            VEC_PUSH(changes, (*each)->name);
        if (access_is_recorded(access) && lockset_of(locksets, access) != previous) {
            struct lock_refs held = describe_locks(locksets, access);
            add_locks(&locks, &held, !previous, writes);
            previous = lockset_of(locksets, access);
        }
    }
    member.has_stray = racing && has_stray(shown);
    member.changes = describe_texts(arena, &changes);
    member.locks = (struct lock_refs){
        arena_copy(arena, locks.items, locks.count, sizeof *locks.items), locks.count};
    VEC_FREE(locks);
    member.access = racing ? describe_kept_touch(locksets, shown, side->by_thread) : NULL;
    VEC_PUSH(*members, member);
}

static bool share_a_lock(const struct member *writer, const struct member *reader)
{
    for (size_t i = 0; i < writer->locks.count; i++) {
        const struct lock_ref *lock = &writer->locks.items[i];
        const struct lock_ref *twin = fix_find_lock(&reader->locks, lock);
        if (twin && !lock->partly && !twin->partly && !(lock->shared && twin->shared))
            return true;
    }
    return false;
}

/* A memory race is pinned on one writer for each read, and on which depends on the run. */
void members_widen(struct finding *finding)
{
    if (finding->kind != RACE_MEMORY || finding->by_thread)
        return;
    struct member *end = finding->members + finding->member_count;
    for (struct member *writer = finding->members; writer < end; writer++) {
        if (writer->racing || !writer->test)
            continue;
        for (const struct member *reader = finding->members; reader < end && !writer->could_race;
             reader++)
            writer->could_race =
                reader->racing &&
                (!reader->writes || strcmp(reader->party, finding->other->party) == 0) &&
                !share_a_lock(writer, reader);
    }
}

void members_merge(struct arena *arena, struct finding *kept, const struct finding *other)
{
    struct map known = {0};
    for (size_t i = 0; i < kept->member_count; i++) {
        struct member *member = &kept->members[i];
        *map_place(&known, member->party, strlen(member->party)) = member;
    }
    member_list added = {0};
    for (size_t i = 0; i < other->member_count; i++) {
        const struct member *member = &other->members[i];
        struct member *twin = map_get(&known, member->party, strlen(member->party));
        if (!twin)
            VEC_PUSH(added, *member);
        else if (member->racing && !twin->racing)
            *twin = *member;
    }
    if (added.count) {
        struct member *all = arena_allocate(arena, kept->member_count + added.count, sizeof *all);
        memcpy(all, kept->members, kept->member_count * sizeof *all);
        memcpy(all + kept->member_count, added.items, added.count * sizeof *all);
        kept->members = all;
        kept->member_count += added.count;
    }
    VEC_FREE(added);
    map_free(&known);
}
