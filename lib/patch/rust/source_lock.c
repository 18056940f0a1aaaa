#include "patch/rust/source_lock.h"

#include <string.h>

static bool type_has(const struct item *item, const char *texts)
{
    return tokens_find(item->head, tokens_find(item->head, item->last, "="), texts);
}

/* Whether the lock's type, or else the nearest import of that, has it from CRATE_NAME. */
static bool comes_from(const struct source_lock *lock, const char *crate_name)
{
    const struct item *item = lock->item;
    if (tokens_find(item->head, item->last, crate_name))
        return true;
    if (tokens_find(item->head, item->last, lock->is_rwlock ? ": : RwLock <" : ": : Mutex <"))
        return false;
    for (const struct item *scope = item->parent; scope; scope = scope->parent) {
        for (const struct token *at = scope->body + 1; at < scope->body->partner;
             at = token_next(at)) {
            if (token_is(at, "use") && !token_is(at + 1, "super") &&
                tokens_find(at, token_statement_end(at), lock->is_rwlock ? "RwLock" : "Mutex"))
                return token_is(at + 1, crate_name);
        }
    }
    return false;
}

bool source_lock_is_named_by(const struct source_lock *lock, const struct item *user,
                             const struct token *token)
{
    const struct item *named = reach_named_by(&lock->reach, user, token);
    VEC_EACH (entry, lock->entries) {
        if (entry->item == named)
            return true;
    }
    return named && (named == lock->item || named->kind == ITEM_ALIAS);
}

/* Whether the expression at FIRST starts with the lock, or with a function that hands it out. */
static bool starts_with_entry(const struct source_lock *lock, const struct item *user,
                              const struct token *first)
{
    first += token_is(first, "&") || token_is(first, "match");
    while (tokens_match(first + 1, ": :"))
        first += 3;
    return source_lock_is_named_by(lock, user, first);
}

/* A function that does more, such as a set-up, would change what its new callers test. */
static bool only_hands_out(const struct source_lock *lock, const struct item *function)
{
    if (function->kind != ITEM_FUNCTION || function->is_test ||
        !tokens_find(function->head, function->body, "( ) - >") ||
        item_attribute(function, "fixture"))
        return false;
    const struct token *at = function->body + 1;
    while (token_is(at, "use") || at == lock->item->first)
        at = token_statement_end(at) + 1;
    return token_statement_end(at) == function->last && starts_with_entry(lock, function, at);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->item->path, b->item->path);
}

static void find_entries(struct source_lock *lock)
{
    if (lock->item->parent->kind == ITEM_MODULE)
        VEC_PUSH(lock->entries, (struct entry){ENTRY_STATIC, lock->item});
    VEC_EACH (each, lock->reach.items) {
        const struct item *function = *each;
        if (!only_hands_out(lock, function))
            continue;
        if (tokens_find(function->head, function->body, "MutexGuard") ||
            tokens_find(function->head, function->body, "RwLockWriteGuard"))
            VEC_PUSH(lock->entries, (struct entry){ENTRY_GUARD, function});
        else if (tokens_find(function->head, function->body, "- > & 'static") &&
                 !function->is_async)
            VEC_PUSH(lock->entries, (struct entry){ENTRY_REFERENCE, function});
    }
    VEC_SORT(lock->entries, compare_entries);
}

source_lock_list source_locks_find(struct arena *arena, const struct crate *crate)
{
    source_lock_list locks = {0};
    VEC_EACH (each, crate->items) {
        const struct item *item = *each;
        if (!item_is_test_lock(item) || !tokens_find(item->head, item->last, "="))
            continue;
        struct source_lock lock = {
            .item = item,
            .reach = reach_find(crate, item),
            .is_rwlock = type_has(item, "RwLock"),
            .is_in_cell = type_has(item, "OnceLock") || type_has(item, "OnceCell"),
            .holds_data = !type_has(item, "Mutex < ( ) >") && !type_has(item, "RwLock < ( ) >")};
        lock.is_async = comes_from(&lock, "tokio");
        lock.is_std = !lock.is_async && !comes_from(&lock, "parking_lot");
        find_entries(&lock);
        VEC_PUSH(locks, arena_copy(arena, &lock, 1, sizeof lock));
    }
    return locks;
}

void source_locks_free(source_lock_list *locks)
{
    VEC_EACH (lock, *locks) {
        VEC_FREE((*lock)->reach.items);
        VEC_FREE((*lock)->entries);
    }
    VEC_FREE(*locks);
}

const struct entry *source_lock_wrapper(const struct source_lock *lock)
{
    VEC_EACH (entry, lock->entries) {
        if (entry->item == lock->item->parent && !entry->item->is_async)
            return entry;
    }
    return NULL;
}

bool source_lock_is_called(const struct source_lock *lock, const char *name)
{
    const char *last = strrchr(name, ':');
    return strcmp(last ? last + 1 : name, lock->item->name) == 0;
}

const char *source_lock_expression(struct arena *arena, const struct source_lock *lock,
                                   const struct entry *entry, const char *path)
{
    if (entry->kind != ENTRY_STATIC)
        return arena_format(arena, "%s()", path);
    return lock->is_in_cell ? arena_format(arena, "%s.get_or_init(Default::default)", path) : path;
}

static bool keeps_guard(const struct source_lock *lock, const struct item *function, size_t depth)
{
    const struct item *callee = NULL;
    size_t uses = 0;
    for (const struct token *at = function->body + 1; at < function->last;) {
        bool binds = token_is(at, "let") && !token_is(at + 1, "_");
        for (const struct token *end = token_statement_end(at); at <= end; at++) {
            const struct item *named =
                token_is(at - 1, "static") ? NULL : reach_named_by(&lock->reach, function, at);
            if (named && binds && !uses)
                return true;
            callee = named ? named : callee;
            uses += named != NULL;
        }
    }
    return uses == 1 && callee->kind == ITEM_FUNCTION && depth &&
           keeps_guard(lock, callee, depth - 1);
}

bool source_lock_is_kept_by(const struct source_lock *lock, const struct item *function)
{
    return reach_by_fixture(&lock->reach, function) ||
           keeps_guard(lock, function, lock->reach.items.count);
}

const struct token *source_lock_taken_at(const struct source_lock *lock,
                                         const struct item *function)
{
    for (const struct token *at = function->body + 1; at < function->last;
         at = token_statement_end(at) + 1) {
        if (!token_is(at, "let") || token_is(at + 1, "_") || !token_is(at + 2, "=") ||
            !starts_with_entry(lock, function, at + 3))
            continue;
        const struct token *end = token_statement_end(at);
        for (const struct token *later = end; later < function->last; later++) {
            if (later->length == at[1].length && !memcmp(later->text, at[1].text, later->length) &&
                !token_is(later - 1, "let"))
                return NULL;
        }
        for (const struct token *earlier = function->head; earlier < at; earlier++) {
            if (reach_named_by(&lock->reach, function, earlier))
                return NULL;
        }
        return at;
    }
    return NULL;
}

/* Whether ITEM is the lock, or a function that ends in an expression with it. */
static bool yields_guard(const struct source_lock *lock, const struct item *item)
{
    if (item->kind != ITEM_FUNCTION)
        return item == lock->item;
    const struct token *at = item->body + 1;
    while (token_statement_end(at) < item->last)
        at = token_statement_end(at) + 1;
    while (at < item->last && !source_lock_is_named_by(lock, item, at))
        at++;
    return at < item->last && item_result(item);
}

const struct token *source_lock_discarded_at(const struct source_lock *lock,
                                             const struct item *function)
{
    const struct token *let = item_imports_end(function) + 1, *name = let + 3;
    if (!tokens_match(let, "let _ ="))
        return NULL;
    while (tokens_match(name + 1, ": :"))
        name += 3;
    const struct item *named = reach_named_by(&lock->reach, function, name);
    for (const struct token *later = name + 1; named && later < function->last; later++) {
        if (reach_named_by(&lock->reach, function, later))
            return NULL;
    }
    return named && yields_guard(lock, named) ? let : NULL;
}

bool source_lock_spreads_panics(const struct source_lock *lock)
{
    VEC_EACH (user, lock->reach.items) {
        const struct token *end = (*user)->last;
        for (const struct token *at = (*user)->head; lock->is_std && at < end; at++) {
            if ((token_is(at, "lock") || token_is(at, "read") || token_is(at, "write")) &&
                (tokens_match(at + 1, "( ) . unwrap (") || tokens_match(at + 1, "( ) . expect") ||
                 tokens_match(at + 1, "( ) ?")))
                return true;
        }
    }
    return false;
}
