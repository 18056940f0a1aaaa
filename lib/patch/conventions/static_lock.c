/* The suite has static locks, and some tests take none, or not the same one. */
#include <string.h>

#include "patch/conventions/lifting.h"
#include "patch/hangs.h"
#include "patch/merging.h"
#include "patch/own_lock.h"
#include "patch/restoring.h"
#include "patch/rust/rust_scopes.h"

enum {
    RUST_CHAIN_WIDTH = 60 /* rustfmt's default */
};

/* One way to serve a group. */
struct attempt {
    struct group *group;
    source_lock_list locks; /* that its members hold, or the one that it borrows */
    struct source_lock *kept;
    item_list newcomers;
    struct lift lift; /* of its one lock; empty unless that is called for */
};

static struct source_lock *successor(struct source_lock *lock)
{
    return lock->merged_into ? lock->merged_into : lock;
}

static bool is_among(const struct source_lock *lock, const text_list *names)
{
    VEC_EACH (name, *names) {
        if (source_lock_is_called(lock, *name))
            return true;
    }
    return false;
}

/* The lock that MEMBER was seen to hold, from POSITION on; or NULL. */
static struct source_lock *lock_of(const struct group *group, const struct group_member *member,
                                   size_t *position)
{
    while (*position < group->suite->locks.count) {
        struct source_lock *lock = group->suite->locks.items[(*position)++];
        bool holds = !lock->is_new && reach_holds(&lock->reach, member->function);
        VEC_EACH (part, member->parts)
            holds &= is_among(lock, &(*part)->locks) || is_among(lock, &(*part)->partial_locks);
        if (holds)
            return lock;
    }
    return NULL;
}

static void add_lock(source_lock_list *locks, struct source_lock *lock)
{
    VEC_EACH (known, *locks) {
        if (*known == lock)
            return;
    }
    VEC_PUSH(*locks, lock);
}

/* The one under which other tests change the environment, if there is only one. */
static source_lock_list find_borrowed(const struct group *group)
{
    source_lock_list locks = {0};
    VEC_EACH (lock, group->suite->locks) {
        if (group_may_borrow(group) && is_among(*lock, &group->needs.items[0]->suite_locks))
            add_lock(&locks, successor(*lock));
    }
    if (locks.count > 1)
        VEC_FREE(locks);
    return locks;
}

static source_lock_list find_locks(const struct group *group)
{
    source_lock_list locks = {0};
    VEC_EACH (member, group->members) {
        size_t position = 0;
        for (struct source_lock *lock; (lock = lock_of(group, member, &position));)
            add_lock(&locks, successor(lock));
    }
    return locks.count ? locks : find_borrowed(group);
}

/* ---- The members that have a lock ---- */

static const struct source_lock *lock_taken_by(const struct attempt *attempt,
                                               const struct item *function)
{
    VEC_EACH (lock, attempt->locks) {
        if (reach_holds(&(*lock)->reach, function))
            return *lock;
    }
    return NULL;
}

static bool was_held_throughout(const struct source_lock *lock, const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        if (!is_among(lock, &(*part)->locks))
            return false;
    }
    return true;
}

/* Whether MEMBER holds its lock throughout, or will once it takes it in its first line. */
static bool can_hold_throughout(const struct attempt *attempt, struct group_member *member)
{
    const struct group *group = attempt->group;
    const struct item *function = member->function;
    const struct source_lock *lock = lock_of(group, member, &(size_t){0});
    lock = lock ? lock : lock_taken_by(attempt, function);
    member->locked_at = source_lock_taken_at(lock, function);
    member->locks_earlier = false;
    if (attempt->lift.statements.count || lock->is_lifted) {
        if (items_have(&attempt->lift.tests, function))
            member->locked_at = NULL;
        return !member->locked_at || member->locked_at == item_imports_end(function) + 1 ||
               was_held_throughout(lock, member);
    }
    if (source_lock_discarded_at(lock, function)) {
        member->locked_at = source_lock_discarded_at(lock, function);
        member->locks_earlier = true;
        return !function->is_async && hangs_is_outermost(&lock->reach);
    }
    if (!source_lock_is_kept_by(lock, function))
        return false;
    if (was_held_throughout(lock, member))
        return member->locked_at || !restoring_is_due(group, member);
    member->locks_earlier = true;
    return member->locked_at && member->locked_at > item_imports_end(function) + 1 &&
           hangs_is_outermost(&lock->reach);
}

/* ---- The members that get one ---- */

static bool can_enter(const struct attempt *attempt, const struct entry *entry,
                      const struct group_member *member)
{
    const struct source_lock *lock = attempt->kept;
    const struct group *group = attempt->group;
    if (entry->kind == ENTRY_GUARD &&
        ((lock->is_rwlock && !member->writes) ||
         (lock->is_async && entry->item->is_async != member->function->is_async)))
        return false;
    if (entry->kind == ENTRY_STATIC && lock->is_in_cell && (lock->holds_data || !lock->is_std))
        return false;
    return lock->is_new ||
           scope_can_open(group->additions->workspace, group->crate, entry->item, member->function);
}

/*
 * std's result is kept as it is: it holds the guard even if the lock is poisoned. clippy lets a
 * guard be held across an await inside that, or inside a tuple.
 */
static const char *call_through(const struct attempt *attempt, const struct entry *entry,
                                const struct group_member *member)
{
    struct arena *arena = attempt->group->arena;
    const struct source_lock *lock = attempt->kept;
    const struct item *function = member->function;
    const char *path =
        additions_path_to(attempt->group->additions, attempt->group->crate, entry->item, function);
    const char *call = source_lock_expression(arena, lock, entry, path);
    const char *method = !lock->is_rwlock ? "lock" : member->writes ? "write" : "read";
    if (entry->kind != ENTRY_GUARD)
        call = arena_format(arena, "%s.%s%s()", call,
                            lock->is_async && !function->is_async ? "blocking_" : "", method);
    if (lock->is_async)
        return arena_format(arena, "%s%s", call, function->is_async ? ".await" : "");
    bool is_bare = entry->kind == ENTRY_GUARD || !lock->is_std;
    return is_bare && function->is_async ? arena_format(arena, "(%s,)", call) : call;
}

/* The best entry for MEMBER, with the statement that takes it; NULL if there is no good one. */
static const struct entry *find_entry(const struct attempt *attempt,
                                      const struct group_member *member, const char **statement)
{
    struct arena *arena = attempt->group->arena;
    const struct item *function = member->function;
    size_t indent = strlen(source_indent(arena, function->file, function->body[1].text));
    const struct entry *found = NULL;
    VEC_EACH (entry, attempt->kept->entries) {
        const char *call = call_through(attempt, entry, member), *dot = strchr(call, '.');
        const char *text = arena_format(arena, "let " LOCK_VARIABLE " = %s;", call);
        bool wraps = indent + strlen(text) > attempt->group->crate->line_width ||
                     (dot != strrchr(call, '.') && strlen(call) > RUST_CHAIN_WIDTH);
        if (wraps || !can_enter(attempt, entry, member) || (found && *call == '('))
            continue;
        found = entry;
        *statement = text;
        if (*call != '(')
            break;
    }
    return found;
}

static bool holds_another(const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        if ((*part)->holds_a_lock_at_times)
            return true;
    }
    return false;
}

/* ---- The locks together ---- */

/* A panic under one lock must not start to fail the tests of another. */
static bool could_spread_panics(const struct attempt *attempt)
{
    bool panics = false, spreads = false;
    VEC_EACH (member, attempt->group->members)
        panics |= member->may_panic &&
                  (attempt->locks.count > 1 || items_have(&attempt->newcomers, member->function));
    VEC_EACH (lock, attempt->locks) {
        spreads |= source_lock_spreads_panics(*lock);
        VEC_EACH (user, (*lock)->reach.items)
            panics |= attempt->locks.count > 1 && (*user)->is_test &&
                      item_attribute(*user, "should_panic");
    }
    return panics && spreads;
}

/* Whoever takes two of them would wait for itself once they are one. */
static bool can_be_one(const struct attempt *attempt)
{
    VEC_EACH (lock, attempt->locks) {
        VEC_EACH (other, attempt->locks) {
            for (size_t i = 0; other < lock && i < (*other)->reach.items.count; i++) {
                if (reach_holds(&(*lock)->reach, (*other)->reach.items.items[i]))
                    return false;
            }
        }
        if (!((*lock)->is_settled || merging_lock_is_for_environment(attempt->group, *lock)) ||
            !hangs_is_outermost(&(*lock)->reach))
            return false;
    }
    return true;
}

static bool is_safe(struct attempt *attempt)
{
    struct group *group = attempt->group;
    bool edits = attempt->lift.statements.count;
    attempt->newcomers.count = 0;
    VEC_EACH (member, group->members) {
        bool takes_it = lock_taken_by(attempt, member->function);
        if (takes_it ? !can_hold_throughout(attempt, member) : holds_another(member))
            return false;
        if (!takes_it)
            VEC_PUSH(attempt->newcomers, member->function);
        edits |= !takes_it || member->locks_earlier || restoring_is_due(group, member);
    }
    if (could_spread_panics(attempt))
        return false;
    if (attempt->locks.count > 1)
        return can_be_one(attempt);
    const struct source_lock *lock = attempt->locks.items[0];
    /* A lock that this patch has merged others into may serve with nothing more. */
    return (edits || lock->is_settled) &&
           (hangs_is_outermost(&lock->reach) ||
            !hangs_by_crossing(group->crate, &attempt->newcomers, lock->item));
}

/* The tests that get a line. Those outside the group only have the lock lifted into them. */
static group_member_list takers_of(const struct attempt *attempt)
{
    group_member_list takers = {0};
    VEC_EACH (member, attempt->group->members) {
        if (items_have(&attempt->newcomers, member->function))
            VEC_PUSH(takers, *member);
    }
    VEC_EACH (test, attempt->lift.tests)
        VEC_PUSH(takers, (struct group_member){.function = *test, .writes = true});
    return takers;
}

static bool can_keep(struct attempt *attempt, struct source_lock *kept)
{
    const char *statement;
    attempt->kept = kept;
    VEC_EACH (rival, attempt->locks) {
        if (*rival != kept && !merging_can_redirect(attempt->group, *rival, kept))
            return false;
    }
    bool can = true;
    group_member_list takers = takers_of(attempt);
    VEC_EACH (taker, takers)
        can = can && find_entry(attempt, taker, &statement);
    VEC_FREE(takers);
    return can;
}

/* Where not all can name any of the locks, a new one at a place that they can name replaces them.
 */
static bool keep_new_lock(struct attempt *attempt)
{
    struct group *group = attempt->group;
    const struct item *root = group->crate->root;
    struct item stand_in = {.name = "ENV_LOCK", .path = "ENV_LOCK", .parent = root};
    struct source_lock *lock = arena_allocate(group->arena, 1, sizeof *lock);
    *lock = (struct source_lock){.item = &stand_in,
                                 .reach.crate = group->crate,
                                 .is_rwlock = attempt->locks.items[0]->is_rwlock,
                                 .is_std = true,
                                 .is_new = true};
    VEC_PUSH(lock->entries, (struct entry){ENTRY_STATIC, &stand_in});
    if (!can_keep(attempt, lock)) {
        VEC_FREE(lock->entries);
        return false;
    }
    item_list users = group_functions(group);
    VEC_EACH (rival, attempt->locks)
        VEC_PUSH(users, (*rival)->item);
    lock->item = lock->entries.items[0].item = own_lock_declare(group, lock->is_rwlock, &users);
    VEC_PUSH(group->suite->locks, lock);
    VEC_FREE(users);
    return true;
}

/* The most used first, since most of the tests' comments speak of that one. */
static int compare_locks(const void *left, const void *right)
{
    const struct source_lock *a = *(struct source_lock *const *)left,
                             *b = *(struct source_lock *const *)right;
    int order = COMPARE(b->reach.items.count, a->reach.items.count);
    return order ? order : strcmp(a->item->path, b->item->path);
}

static bool choose_kept(struct attempt *attempt)
{
    vec_sort(attempt->locks.items, attempt->locks.count, sizeof(struct source_lock *),
             compare_locks);
    VEC_EACH (lock, attempt->locks) {
        if (can_keep(attempt, *lock))
            return true;
    }
    return !attempt->lift.statements.count && keep_new_lock(attempt);
}

/* What to call LOCK: by ENTRY, or by the function in which it lies. */
static const char *label_of(struct arena *arena, const struct source_lock *lock,
                            const struct entry *entry)
{
    const struct item *item = entry ? entry->item : lock->item;
    if (item->parent->kind == ITEM_MODULE)
        return item == lock->item ? item->path : arena_format(arena, "%s()", item->path);
    return source_lock_wrapper(lock)
               ? arena_format(arena, "%s()", item->parent->path)
               : arena_format(arena, "the %s in %s", item->name, item->parent->path);
}

static void import_entries(const struct attempt *attempt, const group_member_list *takers)
{
    const struct group *group = attempt->group;
    const char *statement;
    VEC_EACH (entry, attempt->kept->entries) {
        item_list users = {0};
        VEC_EACH (taker, *takers) {
            if (find_entry(attempt, taker, &statement) == entry)
                VEC_PUSH(users, taker->function);
        }
        additions_import(group->additions, group->crate, entry->item, &users);
        VEC_FREE(users);
    }
}

/* Returns the entry of the last test that gets a line, or NULL. */
static const struct entry *add_lines(const struct attempt *attempt)
{
    struct arena *arena = attempt->group->arena;
    struct source_lock *kept = attempt->kept;
    const struct entry *entry = NULL;
    group_member_list takers = takers_of(attempt);
    import_entries(attempt, &takers);
    VEC_EACH (taker, takers) {
        const char *statement = NULL;
        /* A new lock's path has only now become known, and may be too long for the line. */
        entry = find_entry(attempt, taker, &statement);
        if (entry && !kept->is_new)
            scope_open(entry->item, taker->function);
        item_add_first(arena, taker->function,
                       entry ? statement
                             : arena_format(arena, "let " LOCK_VARIABLE " = %s;",
                                            call_through(attempt, kept->entries.items, taker)));
        if (!reach_holds(&kept->reach, taker->function))
            VEC_PUSH(kept->reach.items, taker->function);
    }
    VEC_FREE(takers);
    return entry;
}

static void hold_from_start(struct arena *arena, struct group_member *member)
{
    const struct item *function = member->function;
    if (token_is(member->locked_at + 1, "_")) {
        source_replace(function->file, member->locked_at + 1, member->locked_at + 1, LOCK_VARIABLE);
        return;
    }
    item_add_first(arena, function, source_cut_statement(arena, function->file, member->locked_at));
    member->locked_at = NULL;
}

static void edit(struct attempt *attempt)
{
    struct group *group = attempt->group;
    struct source_lock *kept = attempt->kept;
    static const enum lock_style styles[2][2] = {{STYLE_MUTEX, STYLE_RWLOCK},
                                                 {STYLE_ASYNC_MUTEX, STYLE_ASYNC_RWLOCK}};
    text_list merged = {0};
    VEC_EACH (rival, attempt->locks) {
        if (*rival == kept)
            continue;
        VEC_PUSH(merged, label_of(group->arena, *rival, NULL));
        merging_redirect(group, *rival, kept);
    }
    VEC_EACH (member, group->members) {
        if (member->locks_earlier)
            hold_from_start(group->arena, member);
        member->locks_earlier |= items_have(&attempt->lift.tests, member->function);
        member->is_newcomer = items_have(&attempt->newcomers, member->function);
    }
    lifting_cut(group, &attempt->lift);
    const struct entry *entry = add_lines(attempt);
    kept->is_lifted |= attempt->lift.statements.count > 0;
    kept->is_settled = true;
    group_plan_lock(group, kept->is_new ? FIX_ADD_LOCK : FIX_USE_LOCK,
                    (struct lock_ref){.name = kept->item->path,
                                      .style = styles[kept->is_async][kept->is_rwlock],
                                      .is_users = true});
    group->plan.label = label_of(group->arena, kept, entry);
    group->plan.merged = describe_texts(group->arena, &merged);
}

static bool lets_go(const struct attempt *attempt)
{
    VEC_EACH (member, attempt->group->members) {
        if (lock_taken_by(attempt, member->function) && !can_hold_throughout(attempt, member))
            return true;
    }
    return false;
}

bool convention_static_lock(struct group *group)
{
    struct attempt attempt = {.group = group, .locks = find_locks(group)};
    bool serves = attempt.locks.count && is_safe(&attempt);
    if (!serves && attempt.locks.count == 1 && lets_go(&attempt))
        serves = lifting_plan(group, attempt.locks.items[0], &attempt.lift) && is_safe(&attempt);
    serves = serves && choose_kept(&attempt);
    if (serves)
        edit(&attempt);
    VEC_EACH (member, group->members) {
        member->locked_at = serves ? member->locked_at : NULL;
        member->locks_earlier &= serves;
    }
    VEC_FREE(attempt.locks);
    VEC_FREE(attempt.newcomers);
    lifting_free(&attempt.lift);
    return serves;
}
