/* The suite marks tests with #[serial], and some of them lack the mark or have another key. */
#include <ctype.h>
#include <string.h>

#include "patch/conventions/lifting.h"
#include "patch/declared.h"
#include "patch/merging.h"
#include "patch/restoring.h"

/* The attribute on FUNCTION or on a module around it. */
static const struct token *find_mark(const struct item *function, const char *name)
{
    const struct token *mark = NULL;
    for (const struct item *item = function; item && !mark; item = item->parent)
        mark = item_attribute(item, name);
    return mark;
}

/* "(network)", or "" for the mark without a key. */
static const char *keys_of(struct arena *arena, const struct token *mark)
{
    const struct token *last = mark[1].partner - 1;
    return token_is(last, ")") ? tokens_text(arena, last->partner, last) : "";
}

static const struct token *any_mark(const struct item *function)
{
    const struct token *mark = find_mark(function, "serial");
    return mark ? mark : find_mark(function, "parallel");
}

/* The keys that every mark in the crate has; NULL if they differ, or there is none. */
static const char *suites_keys(const struct group *group)
{
    const char *keys = NULL;
    VEC_EACH (item, group->crate->items) {
        const struct token *mark = item_attribute(*item, "serial");
        const char *own = mark ? keys_of(group->arena, mark) : keys;
        if (keys && strcmp(keys, own) != 0)
            return NULL;
        keys = own;
    }
    return keys;
}

/* The keys of MARK once the patch is applied. */
static const char *keys_now(const struct group *group, const struct token *mark)
{
    const char *keys = keys_of(group->arena, mark);
    const char *successor = map_get(&group->suite->keys, keys, strlen(keys));
    return successor ? successor : keys;
}

static void settle_keys(const struct group *group, const char *keys, const char *successor)
{
    *map_place(&group->suite->keys, keys, strlen(keys)) = arena_text(group->arena, successor);
}

/* Those of the members' marks, sorted. None if a mark lets a writer run beside others. */
static struct texts members_keys(const struct group *group)
{
    text_list keys = {0};
    VEC_EACH (member, group->members) {
        const struct token *mark = any_mark(member->function);
        if (mark && member->writes && !find_mark(member->function, "serial")) {
            VEC_FREE(keys);
            break;
        }
        if (mark)
            VEC_PUSH(keys, keys_now(group, mark));
    }
    return describe_texts(group->arena, &keys);
}

/* ---- Merging rival keys ---- */

static const struct token *own_mark(const struct item *item)
{
    const struct token *mark = item_attribute(item, "serial");
    return mark ? mark : item_attribute(item, "parallel");
}

/* Whether no one takes two keys, so that merging some cannot cross any. */
static bool has_plain_marks(const struct group *group)
{
    VEC_EACH (each, group->crate->items) {
        const struct item *item = *each;
        const struct token *mark = own_mark(item);
        if (mark && (item->macro || (!item->is_test && item->kind != ITEM_MODULE) ||
                     strpbrk(keys_of(group->arena, mark), ",=") ||
                     tokens_find(mark[1].partner, item->head, "serial") ||
                     tokens_find(mark[1].partner, item->head, "parallel")))
            return false;
    }
    return true;
}

/* How many marks have KEYS; SIZE_MAX if they have to stay. */
static size_t marks_to_replace(const struct group *group, const char *keys)
{
    size_t count = 0;
    bool may_go = !map_get(&group->suite->keys, keys, strlen(keys));
    item_list marked = {0};
    VEC_EACH (item, group->crate->items) {
        const struct token *mark = any_mark(*item);
        if (!may_go || !mark || strcmp(keys_of(group->arena, mark), keys) != 0)
            continue;
        may_go = workspace_holds(group->additions->workspace, (*item)->file) &&
                 !additions_is_shared(group->additions, group->crate, *item);
        VEC_PUSH(marked, *item);
        count += mark == own_mark(*item);
    }
    may_go = may_go && merging_key_is_for_environment(group, &marked);
    VEC_FREE(marked);
    return may_go ? count : SIZE_MAX;
}

/* The one of RIVALS that leaves the fewest marks to change, or NULL if two have to stay. */
static const char *choose_keys(const struct group *group, const struct texts *rivals)
{
    const char *kept = NULL;
    size_t most = 0;
    for (size_t i = 0; i < rivals->count && has_plain_marks(group); i++) {
        size_t count = marks_to_replace(group, rivals->items[i]);
        if (count == SIZE_MAX && most == SIZE_MAX)
            return NULL;
        if (count >= most) {
            kept = rivals->items[i];
            most = count;
        }
    }
    return kept;
}

static void replace_keys(const struct group *group, const char *keys, const char *kept)
{
    VEC_EACH (item, group->crate->items) {
        const struct token *mark = own_mark(*item), *end = mark ? mark[1].partner : NULL;
        if (mark && strcmp(keys_of(group->arena, mark), keys) == 0)
            source_edit((*item)->file, *keys ? end[-1].partner->text : end->text, strlen(keys),
                        kept);
    }
    settle_keys(group, keys, kept);
}

/* A static lock among the same writers is a rival too. */
static void merge_keys(struct group *group, const struct texts *rivals, const char *kept)
{
    text_list merged = {0};
    for (size_t i = 0; i < rivals->count; i++) {
        if (strcmp(rivals->items[i], kept) == 0)
            continue;
        replace_keys(group, rivals->items[i], kept);
        VEC_PUSH(merged, arena_format(group->arena, "#[serial%s]", rivals->items[i]));
    }
    VEC_EACH (lock, group->suite->locks) {
        if (lifting_retire(group, *lock))
            VEC_PUSH(merged, (*lock)->item->path);
    }
    group->plan.merged = describe_texts(group->arena, &merged);
}

/* ---- Adding marks ---- */

/* Whether a neighbour of FUNCTION shows that the bare NAME is in scope. */
static bool is_imported(const struct crate *crate, const struct item *function, const char *name)
{
    VEC_EACH (item, crate->items) {
        const struct token *mark = item_attribute(*item, name);
        if (mark && (*item)->parent == function->parent && token_is(mark + 2, name))
            return true;
    }
    return false;
}

static void mark_the_rest(struct group *group, const char *keys)
{
    VEC_EACH (member, group->members) {
        const struct item *function = member->function;
        if (!(member->is_newcomer = !any_mark(function)))
            continue;
        const char *name = member->writes || !group->crate->has_parallel ? "serial" : "parallel";
        const char *path = is_imported(group->crate, function, name) ? "" : "serial_test::";
        source_add_after(group->arena, function->file, function->head - 1, function->head,
                         arena_format(group->arena, "#[%s%s%s]", path, name, keys));
    }
    settle_keys(group, keys, keys);
    const char *key =
        *keys ? arena_format(group->arena, "%.*s", (int)strlen(keys) - 2, keys + 1) : "";
    group_plan_lock(group, FIX_USE_LOCK,
                    (struct lock_ref){.name = "serial_test", .style = STYLE_SERIAL, .key = key});
    group->plan.has_parallel = group->crate->has_parallel;
}

static bool has_something_to_add(const struct group *group)
{
    VEC_EACH (member, group->members) {
        const struct token *mark = any_mark(member->function);
        if (!mark || restoring_is_due(group, member) ||
            strcmp(keys_now(group, mark), keys_of(group->arena, mark)) != 0)
            return true;
    }
    return declared_is_needed(group);
}

bool convention_serial_test(struct group *group)
{
    struct texts keys = members_keys(group);
    const char *kept = keys.count > 1                              ? choose_keys(group, &keys)
                       : keys.count && has_something_to_add(group) ? keys.items[0]
                                                                   : NULL;
    if (kept) {
        merge_keys(group, &keys, kept);
        mark_the_rest(group, kept);
    }
    return kept;
}

/* GROUP has no marks. It gets KEYS, or a key of its own if many unrelated groups would queue. */
static void mark_all(struct group *group, const char *keys)
{
    char *own = arena_format(group->arena, "(env_%s)", group_name(group));
    for (char *at = own; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    mark_the_rest(group, group_may_borrow(group) ? keys : own);
}

static bool has_a_mark(const struct group *group)
{
    VEC_EACH (member, group->members) {
        if (any_mark(member->function))
            return true;
    }
    return false;
}

bool convention_serial_test_elsewhere(struct group *group)
{
    const char *keys = has_a_mark(group) ? NULL : suites_keys(group);
    if (keys)
        mark_all(group, keys);
    return keys;
}

const char *style_serial_test(struct group *group)
{
    if (has_a_mark(group))
        return convention_serial_test(group)
                   ? NULL
                   : "the marks that its tests have cannot be made to keep them apart";
    if (!convention_serial_test_elsewhere(group))
        mark_all(group, "");
    group->libraries = LIBRARY_SERIAL_TEST;
    return NULL;
}
