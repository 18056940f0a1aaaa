/* The suite has one static lock, and some of the tests just do not take it. */
#include <string.h>

#include "patch/hangs.h"
#include "patch/reach.h"

enum {
    RUST_CHAIN_WIDTH = 60
};

struct lock_in_source {
    const struct item *item;  /* the static */
    const struct item *entry; /* itself, or the function around it that hands it out */
    struct reach reach;
    bool entry_locks; /* that function returns a guard */
    bool is_rwlock;
    bool is_async;
    bool is_std;
};

static bool is_name_of(const struct item *lock, const char *name)
{
    size_t length = strlen(name), wanted = strlen(lock->name);
    return length >= wanted && strcmp(name + length - wanted, lock->name) == 0;
}

static bool is_used_by_member(const struct group *group, const struct reach *lock)
{
    VEC_EACH (member, group->members) {
        if (reach_holds(lock, member->function))
            return true;
    }
    return false;
}

static bool is_used_by_suite(const struct group *group, const struct reach *lock)
{
    VEC_EACH (name, group->needs.items[0]->suite_locks) {
        if (is_name_of(lock->items.items[0], *name))
            return true;
    }
    return false;
}

/* Returns how many of the crate's locks are used so. LOCK is the first, if there is one. */
static size_t find_locks(const struct group *group,
                         bool (*is_used)(const struct group *, const struct reach *),
                         struct lock_in_source *lock)
{
    size_t found = 0;
    VEC_EACH (item, group->crate->items) {
        if (found > 1 || !item_is_test_lock(*item))
            continue;
        struct reach reach = reach_find(group->crate, *item);
        if (is_used(group, &reach) && !found++)
            *lock = (struct lock_in_source){.item = *item, .entry = *item, .reach = reach};
        else
            VEC_FREE(reach.items);
    }
    return found;
}

/* False if the members use two, since taking one first might cross the other. */
static bool find_lock(const struct group *group, struct lock_in_source *lock)
{
    size_t found = find_locks(group, is_used_by_member, lock);
    return (found ? found : find_locks(group, is_used_by_suite, lock)) == 1;
}

/* Whether the lock's type, or else a `use` in its file, has it from CRATE_NAME. */
static bool comes_from(const struct lock_in_source *lock, const char *crate_name)
{
    const struct item *item = lock->item;
    if (tokens_find(item->head, item->last, crate_name))
        return true;
    if (tokens_find(item->head, item->last, lock->is_rwlock ? ": : RwLock <" : ": : Mutex <"))
        return false;
    const struct token *end = item->file->tokens->partner;
    for (const struct token *use = item->file->tokens; (use = tokens_find(use + 1, end, "use"));) {
        if (token_is(use + 1, crate_name) &&
            tokens_find(use, token_statement_end(use), lock->is_rwlock ? "RwLock" : "Mutex"))
            return true;
    }
    return false;
}

/* A function that does more than lock, such as a set-up, would change what its new callers test. */
static bool only_locks(const struct item *function, const struct item *lock)
{
    return !function->is_async && lock->first == function->body + 1 &&
           token_statement_end(lock->last + 1) == function->last &&
           tokens_find(function->head, function->body, "( ) - >") &&
           tokens_find(function->head, function->body, "MutexGuard");
}

static bool describe_lock(struct lock_in_source *lock)
{
    const struct item *item = lock->item, *around = item->parent;
    lock->is_rwlock = tokens_find(item->head, item->last, "RwLock");
    lock->is_async = comes_from(lock, "tokio");
    lock->is_std = !lock->is_async && !comes_from(lock, "parking_lot");
    if (around->kind == ITEM_FUNCTION) {
        lock->entry = around;
        lock->entry_locks = only_locks(around, item);
        return around->parent->kind == ITEM_MODULE &&
               (lock->entry_locks || tokens_find(around->head, around->body, "( ) - > & 'static"));
    }
    return around->kind == ITEM_MODULE && !tokens_find(item->head, item->last, "OnceLock") &&
           !tokens_find(item->head, item->last, "OnceCell");
}

/* Whether FUNCTION keeps the guard in a variable, or leaves all to one call of a function that
 * does. A lock that is taken anew for each step keeps no one out between the steps. */
static bool keeps_guard(const struct lock_in_source *lock, const struct item *function,
                        size_t depth)
{
    const struct item *callee = NULL;
    size_t uses = 0;
    for (const struct token *at = function->body + 1; at < function->last;) {
        bool binds = token_is(at, "let") && !token_is(at + 1, "_");
        for (const struct token *end = token_statement_end(at); at <= end; at++) {
            const struct item *named = reach_named_by(&lock->reach, function, at);
            if (named && binds && !uses)
                return true;
            callee = named ? named : callee;
            uses += named != NULL;
        }
    }
    return uses == 1 && callee->kind == ITEM_FUNCTION && depth &&
           keeps_guard(lock, callee, depth - 1);
}

static bool holds_throughout(const struct lock_in_source *lock, const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        bool held = false;
        VEC_EACH (name, (*part)->locks)
            held |= is_name_of(lock->item, *name);
        if (!held)
            return false;
    }
    return reach_by_fixture(&lock->reach, member->function) ||
           keeps_guard(lock, member->function, lock->reach.items.count);
}

static bool has_other_cfg(const struct item *item)
{
    for (const struct token *at = item->first; (at = tokens_find(at, item->head, "# [ cfg ("));
         at++) {
        if (!tokens_match(at, "# [ cfg ( test )"))
            return true;
    }
    return false;
}

/* Whether USER can name the lock, once the test code on the way to it is made pub(crate). */
static bool open_way(const struct lock_in_source *lock, const struct item *user,
                     const struct workspace *workspace, bool edits)
{
    for (const struct item *step = lock->entry; !item_is_within(user, step); step = step->parent) {
        bool is_public = token_is(step->head, "pub");
        if (has_other_cfg(step))
            return false;
        if (item_is_within(user, step->parent) || tokens_match(step->head, "pub ( crate )") ||
            (is_public && !token_is(step->head + 1, "(")))
            continue;
        const char *line = step->head->text;
        while (line > step->file->text && line[-1] != '\n')
            line--;
        if (is_public || !step->only_in_tests || !workspace_holds(workspace, step->file) ||
            strcspn(line, "\n") + strlen("pub(crate) ") > RUST_LINE_WIDTH)
            return false;
        if (edits)
            source_edit(step->file, step->head->text, 0, "pub(crate) ");
    }
    return true;
}

/*
 * The statement that takes the lock, or NULL if there is no good one. std's result is kept as it
 * is: it holds the guard even if the lock is poisoned, and clippy lets it be held across an await.
 */
static const char *statement_for(const struct lock_in_source *lock,
                                 const struct group_member *member, struct arena *arena)
{
    const struct item *function = member->function;
    if ((member->may_panic && lock->is_std) ||
        (function->is_async && !lock->is_async && (!lock->is_std || lock->entry_locks)))
        return NULL;
    VEC_EACH (part, member->parts) {
        if ((*part)->holds_a_lock_at_times)
            return NULL;
    }
    bool is_beside = function->parent == lock->entry->parent;
    const char *call =
        arena_format(arena, "%s%s%s",
                     is_beside ? "" : "crate::", is_beside ? lock->entry->name : lock->entry->path,
                     lock->entry == lock->item ? "" : "()");
    const char *method = !lock->is_rwlock ? "lock" : member->writes ? "write" : "read";
    if (!lock->entry_locks)
        call = arena_format(arena, "%s.%s%s()%s", call,
                            lock->is_async && !function->is_async ? "blocking_" : "", method,
                            lock->is_async && function->is_async ? ".await" : "");
    const char *statement = arena_format(arena, "let _env_lock = %s;", call);
    size_t indent = strlen(source_indent(arena, function->file, function->body[1].text));
    bool wraps = indent + strlen(statement) > RUST_LINE_WIDTH ||
                 (strstr(call, ".await") && strlen(call) > RUST_CHAIN_WIDTH);
    return wraps ? NULL : statement;
}

static bool can_serve(const struct lock_in_source *lock, const struct group *group,
                      const struct workspace *workspace)
{
    bool serves = true;
    item_list newcomers = {0};
    VEC_EACH (member, group->members) {
        bool takes_it = reach_holds(&lock->reach, member->function);
        if (takes_it ? !holds_throughout(lock, member)
                     : !statement_for(lock, member, group->arena) ||
                           !open_way(lock, member->function, workspace, false))
            serves = false;
        if (!takes_it)
            VEC_PUSH(newcomers, member->function);
    }
    serves = serves && newcomers.count && !hangs_by_crossing(group->crate, &newcomers, lock->item);
    VEC_FREE(newcomers);
    return serves;
}

bool convention_static_lock(const struct group *group, const struct workspace *workspace)
{
    struct lock_in_source lock = {0};
    bool serves =
        find_lock(group, &lock) && describe_lock(&lock) && can_serve(&lock, group, workspace);
    VEC_EACH (member, group->members) {
        if (!serves || reach_holds(&lock.reach, member->function))
            continue;
        open_way(&lock, member->function, workspace, true);
        item_add_first(group->arena, member->function, statement_for(&lock, member, group->arena));
    }
    VEC_FREE(lock.reach.items);
    return serves;
}
