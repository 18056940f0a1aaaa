#include "patch/group.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_BORROWERS = 3
};

struct group_member *group_find_member(const struct group *group, const struct item *function)
{
    VEC_EACH (member, group->members) {
        if (member->function == function)
            return member;
    }
    return NULL;
}

item_list group_functions(const struct group *group)
{
    item_list functions = {0};
    VEC_EACH (member, group->members)
        VEC_PUSH(functions, member->function);
    return functions;
}

static bool belongs(const struct group *group, const struct need *need)
{
    VEC_EACH (part, need->parts) {
        VEC_EACH (function, part->functions) {
            if (group_find_member(group, *function))
                return true;
        }
    }
    return !group->needs.count;
}

static void join(struct group *group, struct need *need, const struct needs *needs)
{
    group->crate = need->crate;
    VEC_PUSH(group->needs, need);
    VEC_EACH (part, need->parts) {
        VEC_EACH (function, part->functions) {
            if (!group_find_member(group, *function))
                VEC_PUSH(group->members, (struct group_member){.function = *function});
            struct group_member *member = group_find_member(group, *function);
            VEC_PUSH(member->parts, part);
            member->writes |= part->writes;
            member->may_panic |= needs_test_may_panic(needs, part->test, *function);
        }
    }
}

bool group_holds_a_lock(const struct group *group)
{
    VEC_EACH (member, group->members) {
        VEC_EACH (part, member->parts) {
            if ((*part)->holds_a_lock_at_times)
                return true;
        }
    }
    return false;
}

static void join_suite(struct group *group, const group_list *earlier, const struct needs *needs)
{
    VEC_EACH (other, *earlier)
        group->suite = (*other)->crate == group->crate ? (*other)->suite : group->suite;
    if (!group->suite) {
        group->suite = arena_allocate(group->arena, 1, sizeof *group->suite);
        group->suite->crate = group->crate;
        group->suite->needs = needs;
        group->suite->locks = source_locks_find(group->arena, group->crate);
    }
    group->suite->groups_without_lock += !group_holds_a_lock(group);
}

/* The largest first, as that may merge the locks which the others go on to use. */
static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int order = COMPARE(b->members.count, a->members.count);
    order = order ? order : COMPARE(a->crate, b->crate);
    return order ? order : strcmp(a->needs.items[0]->resource, b->needs.items[0]->resource);
}

/* By name, so that a patch does not depend on the order of the report. */
static int compare_needs(const void *left, const void *right)
{
    const struct need *a = *(struct need *const *)left, *b = *(struct need *const *)right;
    int order = COMPARE(a->kind == RACE_MEMORY, b->kind == RACE_MEMORY);
    return order ? order : strcmp(a->resource, b->resource);
}

group_list groups_find(const struct needs *needs, struct additions *additions)
{
    struct arena *arena = additions->arena;
    group_list groups = {0};
    bool *placed = arena_allocate(arena, needs->all.count, sizeof *placed);
    for (;;) {
        struct group group = {.additions = additions, .arena = arena};
        size_t before;
        do {
            before = group.needs.count;
            for (size_t i = 0; i < needs->all.count; i++) {
                struct need *need = needs->all.items[i];
                if (!placed[i] && (placed[i] = need_can_be_met(need) && belongs(&group, need)))
                    join(&group, need, needs);
            }
        } while (group.needs.count > before);
        if (!group.needs.count)
            break;
        vec_sort(group.needs.items, group.needs.count, sizeof(struct need *), compare_needs);
        join_suite(&group, &groups, needs);
        VEC_PUSH(groups, arena_copy(arena, &group, 1, sizeof group));
    }
    vec_sort(groups.items, groups.count, sizeof(struct group *), compare_groups);
    return groups;
}

void groups_free(group_list *groups)
{
    VEC_EACH (group, *groups) {
        VEC_EACH (member, (*group)->members)
            VEC_FREE(member->parts);
        VEC_FREE((*group)->members);
        VEC_FREE((*group)->needs);
        source_locks_free(&(*group)->suite->locks);
        VEC_FREE((*group)->suite->removals);
        map_free(&(*group)->suite->keys);
        (*group)->suite->keys = (struct map){0};
    }
    VEC_FREE(*groups);
}

bool group_may_borrow(const struct group *group)
{
    return group->suite->groups_without_lock <= MOST_BORROWERS;
}

char *group_name(const struct group *group)
{
    const char *resource = group->needs.items[0]->resource;
    char *name = arena_allocate(group->arena, strlen(resource) + sizeof "ENV", 1), *to = name;
    for (const char *at = resource; *at; at++) {
        if (isalpha((unsigned char)*at) || (to > name && isdigit((unsigned char)*at)))
            *to++ = (char)toupper((unsigned char)*at);
        else if (to > name && to[-1] != '_' && at[1])
            *to++ = '_';
    }
    return to > name ? name : memcpy(name, "ENV", sizeof "ENV");
}

void group_plan_lock(struct group *group, enum fix_kind kind, struct lock_ref lock)
{
    group->plan.kind = kind;
    group->plan.lock = lock;
    group->plan.lock.certain = true;
}
