#include "patch/hangs.h"

#include "patch/rust/callers.h"
#include "patch/rust/reach.h"

static bool need_has(const struct need *need, const struct item *function)
{
    VEC_EACH (part, need->parts) {
        if (items_have(&part->functions, function))
            return true;
    }
    return false;
}

static bool will_lock(const struct needs *needs, const struct item *test)
{
    VEC_EACH (need, needs->all) {
        if (need_can_be_met(*need) && need_has(*need, test))
            return true;
    }
    return false;
}

static const char *why_it_could_hang(struct needs *needs, const struct item *test,
                                     const struct callers *callers)
{
    if (callers->escapes)
        return arena_format(&needs->arena,
                            "other code may run %s on another thread, where it could wait forever "
                            "for the lock",
                            test->path);
    VEC_EACH (caller, callers->tests) {
        if (!will_lock(needs, *caller))
            return arena_format(&needs->arena, "%s calls %s, so a lock in that could deadlock",
                                (*caller)->path, test->path);
    }
    return NULL;
}

static void give_up_needs_of(struct needs *needs, const struct item *test, const char *why)
{
    const char *by_hand = arena_format(&needs->arena,
                                       "move the body of %s to a function that is not a test, and "
                                       "have its callers call that; then run `envrace fix` again",
                                       test->path);
    VEC_EACH (need, needs->all) {
        if (need_can_be_met(*need) && need_has(*need, test))
            need_give_up(*need, why, by_hand);
    }
}

static bool rule_out_in(struct needs *needs, const struct crate *crate)
{
    bool any = false;
    VEC_EACH (test, crate->items) {
        if (!(*test)->is_test || !will_lock(needs, *test))
            continue;
        struct callers callers = callers_find(crate, *test);
        const char *why = why_it_could_hang(needs, *test, &callers);
        if (why)
            give_up_needs_of(needs, *test, why);
        any |= why != NULL;
        VEC_FREE(callers.tests);
    }
    return any;
}

void hangs_rule_out(struct needs *needs)
{
    struct map done = {0};
    VEC_EACH (need, needs->all) {
        void **place = map_place(&done, &(*need)->crate, sizeof(struct crate *));
        if (*place)
            continue;
        *place = needs;
        /* A test that loses its lock may be the caller of one that keeps it. */
        while (rule_out_in(needs, (*need)->crate))
            continue;
    }
    map_free(&done);
}

bool hangs_by_nesting(const struct group *group)
{
    item_list tests = group_functions(group);
    bool nests = callers_involve(group->crate, &tests);
    VEC_FREE(tests);
    return nests;
}

bool hangs_by_crossing(const struct crate *crate, const item_list *newcomers,
                       const struct item *shared)
{
    bool crosses = false;
    VEC_EACH (item, crate->items) {
        if (crosses || *item == shared || !item_is_lock(*item))
            continue;
        struct reach other = reach_find(crate, *item);
        bool by_newcomer = false, by_holder = false;
        VEC_EACH (user, other.items) {
            if ((*user)->is_test)
                *(items_have(newcomers, *user) ? &by_newcomer : &by_holder) = true;
        }
        crosses = by_newcomer && by_holder;
        VEC_FREE(other.items);
    }
    return crosses;
}

/* The last token in USER that names an item of REACH; its head if none does. */
static const struct token *last_use(const struct reach *reach, const struct item *user)
{
    const struct token *at = user->last;
    while (at > user->head && !reach_named_by(reach, user, at))
        at--;
    return at;
}

static bool comes_after(const struct reach *lock, const struct reach *other)
{
    VEC_EACH (user, lock->items) {
        const struct token *last = reach_holds(other, *user) ? last_use(lock, *user) : NULL;
        if (last && (*user)->macro)
            return true;
        for (const struct token *at = (*user)->head; last && at < last; at++) {
            if (reach_named_by(other, *user, at))
                return true;
        }
    }
    return false;
}

bool hangs_is_outermost(const struct reach *lock)
{
    VEC_EACH (user, lock->items) {
        const struct token *last = (*user)->body ? last_use(lock, *user) : NULL;
        if (last && (tokens_find((*user)->head, last, "temp_env") ||
                     tokens_find((*user)->head, last, "with_var") ||
                     tokens_find((*user)->head, last, "with_vars")))
            return false;
    }
    bool is_first = true;
    VEC_EACH (item, lock->crate->items) {
        if (!is_first || reach_holds(lock, *item) || !item_is_lock(*item))
            continue;
        struct reach other = reach_find(lock->crate, *item);
        is_first = !comes_after(lock, &other);
        VEC_FREE(other.items);
    }
    return is_first;
}

bool hangs_by_serial_helper(const struct group *group)
{
    bool calls = false;
    VEC_EACH (item, group->crate->items) {
        if (calls || (*item)->kind != ITEM_FUNCTION || (*item)->is_test ||
            !item_has_serial_mark(*item))
            continue;
        struct reach helper = reach_find(group->crate, *item);
        VEC_EACH (member, group->members)
            calls |= reach_holds(&helper, member->function);
        VEC_FREE(helper.items);
    }
    return calls;
}
