#include "patch/merging.h"

#include <string.h>

#include "patch/rust/rust_scopes.h"

/* ---- What a lock guards ---- */

static bool changes_variables(const struct item *item)
{
    return tokens_find(item->head, item->last, "set_var (") ||
           tokens_find(item->head, item->last, "remove_var (");
}

/* Of a test that did not run, only the source can tell. LOCK leads to its helpers, or is NULL. */
static bool uses_environment(const struct group *group, const struct item *test, const char *name,
                             const struct reach *lock)
{
    if (needs_use_lock(group->suite->needs, test, name) || changes_variables(test))
        return true;
    for (const struct token *at = test->head; lock && at < test->last; at++) {
        const struct item *helper = reach_named_by(lock, test, at);
        if (helper && changes_variables(helper))
            return true;
    }
    return false;
}

static bool can_change(const struct item *item)
{
    const struct token *end = tokens_find(item->head, item->last, "=");
    for (const struct token *at = item->head; at < end; at++) {
        if (token_is(at, "mut") || starts_with(at->text, "Atomic"))
            return true;
    }
    return item_is_lock(item) && !tokens_find(item->head, end, "< ( ) >");
}

/* Whether some static that can change is shared by TESTS, and by no other test. */
static bool share_state(const struct crate *crate, const item_list *tests)
{
    bool share = false;
    VEC_EACH (item, crate->items) {
        if (share || (*item)->kind != ITEM_STATIC || !can_change(*item))
            continue;
        struct reach state = reach_find(crate, *item);
        size_t inside = 0, outside = 0;
        VEC_EACH (user, state.items)
            *(items_have(tests, *user) ? &inside : &outside) += (*user)->is_test;
        share = inside > 1 && !outside;
        VEC_FREE(state.items);
    }
    return share;
}

static bool only_use_environment(const struct group *group, const item_list *takers,
                                 const char *name, const struct reach *lock)
{
    VEC_EACH (test, *takers) {
        if ((*test)->is_test && !uses_environment(group, *test, name, lock) &&
            !group_find_member(group, *test))
            return false;
    }
    return !share_state(group->crate, takers);
}

bool merging_lock_is_for_environment(const struct group *group, const struct source_lock *lock)
{
    return !lock->holds_data &&
           only_use_environment(group, &lock->reach.items, lock->item->name, &lock->reach);
}

bool merging_key_is_for_environment(const struct group *group, const item_list *marked)
{
    return only_use_environment(group, marked, "#[serial]", NULL);
}

/* ---- Leading one lock to another ---- */

/* What takes the place of a rival, from one of its tokens to another. */
struct redirection {
    const struct item *target;
    struct removal removal;
    const char *code;
};

static bool can_name(const struct group *group, const struct source_lock *kept,
                     const struct item *item, const struct item *user)
{
    return kept->is_new || scope_can_open(group->additions->workspace, group->crate, item, user);
}

static const char *expression_for(const struct group *group, const struct entry *wrapper,
                                  const struct source_lock *kept, const struct entry *entry)
{
    struct arena *arena = group->arena;
    const char *path = scope_path_to(arena, group->crate, entry->item, wrapper->item);
    const char *lock = source_lock_expression(arena, kept, entry, path);
    if (entry->kind == wrapper->kind)
        return lock;
    if (entry->kind == ENTRY_GUARD || kept->is_async || kept->is_rwlock ||
        (kept->is_in_cell && entry->kind == ENTRY_STATIC))
        return NULL;
    if (wrapper->kind == ENTRY_REFERENCE)
        return arena_format(arena, "&%s", lock);
    if (!kept->is_std)
        return arena_format(arena, "%s.lock()", lock);
    return arena_format(arena, "let held = %s.lock();\n%sheld.unwrap_or_else(|e| e.into_inner())",
                        lock,
                        source_indent(arena, wrapper->item->file, wrapper->item->body[1].text));
}

/* The function keeps its signature, and hands out the kept lock. */
static struct redirection through_wrapper(const struct group *group,
                                          const struct source_lock *rival,
                                          const struct source_lock *kept)
{
    const struct entry *wrapper = source_lock_wrapper(rival);
    for (size_t i = 0; wrapper && i < kept->entries.count; i++) {
        const struct entry *entry = &kept->entries.items[i];
        const struct item *function = wrapper->item;
        const char *code = expression_for(group, wrapper, kept, entry);
        if (code && can_name(group, kept, entry->item, function))
            return (struct redirection){
                entry->item,
                {function, function->file, function->body + 1, function->last - 1},
                code};
    }
    return (struct redirection){0};
}

static bool is_dereferenced(struct arena *arena, const struct source_lock *lock)
{
    const char *dereference = arena_format(arena, "* %s", lock->item->name);
    VEC_EACH (user, lock->reach.items) {
        if (tokens_find((*user)->head, (*user)->last, dereference))
            return true;
    }
    return false;
}

/* The static becomes an import. */
static struct redirection through_import(const struct group *group, const struct source_lock *rival,
                                         const struct source_lock *kept)
{
    const struct item *item = rival->item;
    const struct token *first = item->head, *last = item->last;
    if (rival->is_in_cell != kept->is_in_cell || is_dereferenced(group->arena, rival) ||
        !can_name(group, kept, kept->item, item))
        return (struct redirection){0};
    if (tokens_match(scope_skip_visibility(first), "static ref")) {
        if (first[-1].partner != last + 1 || !tokens_match(first - 3, "lazy_static ! {"))
            return (struct redirection){0};
        for (first -= 3, last++; token_is(first - 1, ":");)
            first -= 3;
    }
    bool is_renamed = strcmp(item->name, kept->item->name) != 0;
    const char *code = arena_format(
        group->arena, "%suse crate::%s%s%s;", token_is(item->head, "pub") ? "pub(crate) " : "",
        kept->item->path, is_renamed ? " as " : "", is_renamed ? item->name : "");
    return (struct redirection){kept->item, {item->parent, item->file, first, last}, code};
}

static struct redirection redirect(const struct group *group, const struct source_lock *rival,
                                   const struct source_lock *kept)
{
    struct redirection way = through_wrapper(group, rival, kept);
    return way.code ? way : through_import(group, rival, kept);
}

bool merging_can_redirect(const struct group *group, const struct source_lock *rival,
                          const struct source_lock *kept)
{
    return !rival->is_settled && !rival->holds_data && !kept->holds_data &&
           rival->is_rwlock == kept->is_rwlock && rival->is_async == kept->is_async &&
           rival->is_std == kept->is_std &&
           workspace_holds(group->additions->workspace, rival->item->file) &&
           !additions_is_shared(group->additions, group->crate, rival->item) &&
           redirect(group, rival, kept).code;
}

void merging_redirect(const struct group *group, struct source_lock *rival,
                      struct source_lock *kept)
{
    struct redirection way = redirect(group, rival, kept);
    const struct removal *removal = &way.removal;
    if (!kept->is_new)
        scope_open(way.target, rival->item);
    source_replace(removal->file, removal->first, removal->last, way.code);
    VEC_PUSH(group->suite->removals, *removal);
    VEC_EACH (user, rival->reach.items)
        VEC_PUSH(kept->reach.items, *user);
    rival->merged_into = kept;
}
