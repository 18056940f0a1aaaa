#include "patch/conventions/lifting.h"

#include <string.h>

#include "patch/hangs.h"
#include "patch/merging.h"
#include "patch/rust/callers.h"
#include "trace/word_list.h"

/* The `let` that does nothing but keep the guard of the lock that NAME leads to; or NULL. */
static const struct token *statement_around(struct arena *arena, const struct token *name)
{
    const struct token *first = name, *end = token_statement_end(name);
    while (token_is(first - 1, ":") && token_is(first - 2, ":"))
        first -= 3;
    if (!token_is(first - 1, "=") || !token_is(first - 3, "let") || token_is(first - 4, "]"))
        return NULL;
    for (const struct token *at = name + 1; at < end; at = token_next(at)) {
        if (at->kind == TOKEN_WORD &&
            !text_is_one_of(tokens_text(arena, at, at),
                            "lock unwrap expect unwrap_or_else get_or_init"))
            return NULL;
    }
    return token_is(end, ";") ? first - 3 : NULL;
}

static void add_statement(struct lift *lift, const struct item *function, const struct token *first)
{
    VEC_PUSH(lift->statements,
             (struct removal){function, function->file, first, token_statement_end(first)});
}

/* Add the statement LET and each that drops its guard. False if that has some other use. */
static bool add_taking(struct arena *arena, struct lift *lift, const struct item *function,
                       const struct token *let)
{
    const char *guard = tokens_text(arena, let + 1, let + 1);
    add_statement(lift, function, let);
    for (const struct token *at = let + 1;
         strcmp(guard, "_") != 0 && (at = tokens_find(at + 1, function->last, guard));) {
        if (tokens_match(at - 2, "drop (") && tokens_match(at + 1, ") ;") && !token_is(at - 3, ":"))
            add_statement(lift, function, at - 2);
        else if (!token_is(at - 1, "let"))
            return false;
    }
    return true;
}

static bool hands_out(const struct source_lock *lock, const struct item *item)
{
    VEC_EACH (entry, lock->entries) {
        if (entry->item == item)
            return true;
    }
    return item == lock->item || item->kind == ITEM_ALIAS;
}

/* Threads of one test may need the lock between them, and a macro's code is not all seen. */
static bool can_give_up_lock(const struct group *group, const struct item *user)
{
    return (user->kind == ITEM_FUNCTION || user->kind == ITEM_IMPL) && !user->macro &&
           user->only_in_tests && !tokens_find(user->head, user->last, "spawn") &&
           workspace_holds(group->additions->workspace, user->file) &&
           !additions_is_shared(group->additions, group->crate, user);
}

static bool add_takings(const struct group *group, const struct source_lock *lock,
                        const struct item *user, struct lift *lift)
{
    for (const struct token *at = user->head; at < user->last; at++) {
        if (!source_lock_is_named_by(lock, user, at))
            continue;
        const struct token *let = statement_around(group->arena, at);
        if (!let || !add_taking(group->arena, lift, user, let))
            return false;
    }
    return true;
}

static bool add_user(const struct group *group, const struct source_lock *lock,
                     const struct item *user, struct lift *lift)
{
    if (!can_give_up_lock(group, user))
        return false;
    if (user->is_test) {
        const struct token *taken = source_lock_taken_at(lock, user);
        if (taken && (taken == item_imports_end(user) + 1 || !group_find_member(group, user)))
            return true;
        if (reach_by_fixture(&lock->reach, user))
            return false;
        VEC_PUSH(lift->tests, user);
    }
    return add_takings(group, lock, user, lift);
}

bool lifting_plan(const struct group *group, const struct source_lock *lock, struct lift *lift)
{
    if (lock->is_settled || lock->is_rwlock || lock->is_async || !lock->entries.count)
        return false;
    VEC_EACH (user, lock->reach.items) {
        if (!hands_out(lock, *user) && !add_user(group, lock, *user, lift))
            return false;
    }
    VEC_EACH (test, lift->tests) {
        const struct group_member *member = group_find_member(group, *test);
        if ((member ? member->may_panic : item_attribute(*test, "should_panic") != NULL) &&
            source_lock_spreads_panics(lock))
            return false;
    }
    return lift->statements.count && merging_lock_is_for_environment(group, lock) &&
           hangs_is_outermost(&lock->reach) && !callers_involve(group->crate, &lock->reach.items);
}

void lifting_cut(const struct group *group, const struct lift *lift)
{
    VEC_EACH (statement, lift->statements) {
        source_cut_statement(group->arena, statement->file, statement->first);
        VEC_PUSH(group->suite->removals, *statement);
    }
}

/* Nothing but its own lines would be left of it. */
static bool is_plain_static(const struct group *group, const struct source_lock *lock)
{
    const struct item *item = lock->item;
    return !lock->is_settled && !lock->is_async && item->only_in_tests &&
           item->parent->kind == ITEM_MODULE && token_is(item->head, "static") &&
           !token_is(item->head + 1, "ref") &&
           workspace_holds(group->additions->workspace, item->file);
}

bool lifting_retire(const struct group *group, struct source_lock *lock)
{
    struct lift lift = {0};
    bool retires = is_plain_static(group, lock);
    VEC_EACH (user, lock->reach.items) {
        const struct group_member *member = group_find_member(group, *user);
        retires = retires && (*user == lock->item ||
                              (member && member->writes && can_give_up_lock(group, *user) &&
                               add_takings(group, lock, *user, &lift)));
    }
    retires = retires && lift.statements.count && merging_lock_is_for_environment(group, lock);
    if (retires) {
        const struct item *item = lock->item;
        VEC_PUSH(lift.statements,
                 (struct removal){item->parent, item->file, item->first, item->last});
        lifting_cut(group, &lift);
        lock->entries.count = 0; /* so that no other group borrows it */
        lock->is_settled = true;
    }
    lifting_free(&lift);
    return retires;
}

void lifting_free(struct lift *lift)
{
    VEC_FREE(lift->statements);
    VEC_FREE(lift->tests);
}
