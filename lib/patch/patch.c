#include "patch/patch.h"

#include <string.h>

#include "patch/hangs.h"
#include "patch/lock_module.h"
#include "patch/own_lock.h"

static struct group_member *find_member(const struct group *group, const struct item *function)
{
    VEC_EACH (member, group->members) {
        if (member->function == function)
            return member;
    }
    return NULL;
}

static bool belongs(const struct group *group, const struct need *need)
{
    VEC_EACH (part, need->parts) {
        VEC_EACH (function, part->functions) {
            if (find_member(group, *function))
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
            if (!find_member(group, *function))
                VEC_PUSH(group->members, (struct group_member){.function = *function});
            struct group_member *member = find_member(group, *function);
            VEC_PUSH(member->parts, part);
            member->writes |= part->writes;
            member->may_panic |= item_attribute(*function, "should_panic") ||
                                 map_get(&needs->failing_tests, part->test, strlen(part->test));
        }
    }
}

static group_list find_groups(const struct needs *needs, struct arena *arena)
{
    group_list groups = {0};
    bool *placed = arena_allocate(arena, needs->all.count, sizeof *placed);
    for (;;) {
        struct group group = {.arena = arena};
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
            return groups;
        VEC_PUSH(groups, arena_copy(arena, &group, 1, sizeof group));
    }
}

/* A convention only locks: it restores nothing, and its paths hold in one crate alone. */
static bool may_follow_convention(const struct group *group, struct workspace *workspace)
{
    VEC_EACH (need, group->needs) {
        if ((*need)->kind == RACE_LEAK || (*need)->remedy == REMEDY_OWN_LOCK)
            return false;
    }
    VEC_EACH (member, group->members) {
        if (own_lock_file_is_shared(workspace, group->crate, member->function->file))
            return false;
    }
    return !lock_module_find(group->crate) && !hangs_by_nesting(group) &&
           !hangs_by_serial_helper(group);
}

static void edit_sources(const group_list *groups, struct workspace *workspace, struct arena *arena)
{
    group_list rest = {0};
    VEC_EACH (group, *groups) {
        bool followed =
            may_follow_convention(*group, workspace) &&
            (convention_serial_test(*group) || convention_temp_env(*group) ||
             convention_static_lock(*group, workspace) || convention_serial_test_elsewhere(*group));
        const char *obstacle = followed ? NULL : own_lock_obstacle(groups, *group);
        VEC_EACH (need, (*group)->needs) {
            (*need)->remedy = followed ? REMEDY_CONVENTION : REMEDY_OWN_LOCK;
            (*need)->obstacle = obstacle;
        }
        if (!followed && !obstacle)
            VEC_PUSH(rest, *group);
    }
    own_lock_add(&rest, workspace, arena);
    VEC_FREE(rest);
}

static int compare_files(const void *left, const void *right)
{
    const struct changed_file *a = left, *b = right;
    return strcmp(a->source->path, b->source->path);
}

struct patch patch_make(struct workspace *workspace, struct needs *needs)
{
    struct arena arena = {0};
    hangs_rule_out(needs);
    group_list groups = find_groups(needs, &arena);
    edit_sources(&groups, workspace, &arena);

    struct patch patch = {0};
    VEC_EACH (file, workspace->sources.files) {
        char *text = (*file)->edits.count ? source_edited(*file) : NULL;
        if (text && strcmp(text, (*file)->text) != 0)
            VEC_PUSH(patch.files, (struct changed_file){*file, text});
        else
            free(text);
    }
    VEC_SORT(patch.files, compare_files);

    sources_drop_edits(&workspace->sources);
    VEC_EACH (group, groups) {
        VEC_EACH (member, (*group)->members)
            VEC_FREE(member->parts);
        VEC_FREE((*group)->members);
        VEC_FREE((*group)->needs);
    }
    VEC_FREE(groups);
    arena_free(&arena);
    return patch;
}

bool patch_equals(const struct patch *one, const struct patch *other)
{
    bool equal = one->files.count == other->files.count;
    for (size_t i = 0; equal && i < one->files.count; i++)
        equal = one->files.items[i].source == other->files.items[i].source &&
                strcmp(one->files.items[i].text, other->files.items[i].text) == 0;
    return equal;
}

void patch_free(struct patch *patch)
{
    VEC_EACH (file, patch->files)
        free(file->text);
    VEC_FREE(patch->files);
}
