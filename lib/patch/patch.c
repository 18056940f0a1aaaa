#include "patch/patch.h"

#include <string.h>

#include "patch/declared.h"
#include "patch/hangs.h"
#include "patch/isolation.h"
#include "patch/own_lock.h"
#include "patch/restoring.h"

/* A convention's paths hold in one crate alone, and its lock does not nest. */
static bool may_follow_convention(const struct group *group)
{
    VEC_EACH (need, group->needs) {
        if ((*need)->remedy == REMEDY_OWN_LOCK)
            return false;
    }
    VEC_EACH (member, group->members) {
        if (additions_is_shared(group->additions, group->crate, member->function))
            return false;
    }
    return !hangs_by_nesting(group) && !hangs_by_serial_helper(group);
}

static bool follow_convention(struct group *group)
{
    return may_follow_convention(group) &&
           (convention_serial_test(group) ||
            (!declared_is_needed(group) && convention_temp_env(group)) ||
            convention_static_lock(group) || convention_serial_test_elsewhere(group));
}

/* Returns why STYLE cannot serve GROUP, or NULL once it has. */
static const char *follow_style(struct group *group, enum patch_style style)
{
    if (group->crate->edition < 2018)
        return "a crate of the 2015 edition would have to declare it";
    VEC_EACH (need, group->needs) {
        if ((*need)->remedy == REMEDY_OWN_LOCK)
            return (*need)->off_style ? (*need)->off_style : "that was tried, or could hang a test";
    }
    if (!may_follow_convention(group))
        return "a test is compiled twice, calls another test, or calls a helper marked #[serial]";
    if (style == PATCH_WITH_TEMP_ENV && declared_is_needed(group))
        return "it would put back a value that all its tests need";
    return style == PATCH_WITH_TEMP_ENV ? style_temp_env(group) : style_serial_test(group);
}

static void note_plan(struct group *group)
{
    text_list newcomers = {0}, latecomers = {0};
    VEC_EACH (member, group->members) {
        VEC_EACH (part, member->parts) {
            if (member->is_newcomer)
                VEC_PUSH(newcomers, (*part)->test);
            if (member->locks_earlier)
                VEC_PUSH(latecomers, (*part)->test);
        }
    }
    group->plan.newcomers = describe_texts(group->arena, &newcomers);
    group->plan.latecomers = describe_texts(group->arena, &latecomers);
    VEC_EACH (need, group->needs)
        (*need)->plan = &group->plan;
}

static void edit_sources(const group_list *groups, enum patch_style style)
{
    group_list rest = {0}, served = {0}, isolated = {0}, guarded = {0};
    VEC_EACH (group, *groups) {
        const char *off_style = style ? follow_style(*group, style) : NULL;
        bool is_styled = style && !off_style;
        bool isolates = !is_styled && isolation_serves(*group);
        bool followed = is_styled || isolates || follow_convention(*group);
        if (!followed)
            followed = isolates = isolation_may_join(*group, &isolated);
        struct obstacle obstacle =
            followed ? (struct obstacle){0} : own_lock_obstacle(groups, *group);
        VEC_EACH (need, (*group)->needs) {
            (*need)->remedy = followed ? REMEDY_CONVENTION : REMEDY_OWN_LOCK;
            (*need)->obstacle = obstacle;
            (*need)->off_style = off_style;
        }
        if (followed)
            declared_add_calls(*group);
        if (isolates)
            VEC_PUSH(isolated, *group);
        else if (!obstacle.because && !(*group)->restores_itself)
            VEC_PUSH(guarded, *group);
        if (!obstacle.because)
            VEC_PUSH(served, *group);
        if (!followed && !obstacle.because)
            VEC_PUSH(rest, *group);
    }
    own_lock_add(&rest);
    isolation_add(&isolated);
    restoring_add(&guarded);
    VEC_EACH (group, served) {
        imports_prune((*group)->arena, (*group)->crate, &(*group)->suite->removals);
        VEC_FREE((*group)->suite->removals);
        note_plan(*group);
    }
    VEC_FREE(rest);
    VEC_FREE(served);
    VEC_FREE(isolated);
    VEC_FREE(guarded);
}

static void note_dependency(struct patch *patch, const struct group *group)
{
    unsigned lacking = group->libraries & ~group->crate->libraries;
    struct dependency wanted = {group->crate->manifest,
                                lacking & LIBRARY_SERIAL_TEST ? SERIAL_TEST_PACKAGE
                                                              : TEMP_ENV_PACKAGE,
                                lacking & LIBRARY_TEMP_ENV_ASYNC ? TEMP_ENV_ASYNC_FEATURE : NULL};
    VEC_EACH (known, patch->dependencies) {
        if (strcmp(known->manifest, wanted.manifest) == 0) {
            known->feature = wanted.feature ? wanted.feature : known->feature;
            return;
        }
    }
    if (lacking)
        VEC_PUSH(patch->dependencies, wanted);
}

static int compare_files(const void *left, const void *right)
{
    const struct changed_file *a = left, *b = right;
    return strcmp(a->source->path, b->source->path);
}

struct patch patch_make(struct workspace *workspace, struct needs *needs)
{
    struct additions additions = {.workspace = workspace, .arena = &needs->arena};
    VEC_EACH (need, needs->all)
        (*need)->plan = NULL;
    hangs_rule_out(needs);
    group_list groups = groups_find(needs, &additions);
    edit_sources(&groups, needs->style);

    struct patch patch = {0};
    VEC_EACH (group, groups)
        note_dependency(&patch, *group);
    VEC_EACH (file, workspace->sources.files) {
        char *text = (*file)->edits.count ? source_edited(*file) : NULL;
        if (text && strcmp(text, (*file)->text) != 0)
            VEC_PUSH(patch.files, (struct changed_file){*file, text});
        else
            free(text);
    }
    VEC_SORT(patch.files, compare_files);

    sources_drop_edits(&workspace->sources);
    groups_free(&groups);
    VEC_FREE(additions.added);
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
    VEC_FREE(patch->dependencies);
}
