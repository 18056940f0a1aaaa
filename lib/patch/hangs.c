#include "patch/hangs.h"

#include "patch/callers.h"
#include "patch/lock_module.h"
#include "patch/reach.h"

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
    return tokens_find(test->body, test->last, LOCK_MODULE_NAME);
}

static const char *why_it_could_hang(struct needs *needs, const struct crate *crate,
                                     const struct item *test, const struct callers *callers)
{
    if (callers->escapes)
        return arena_format(&needs->arena,
                            "other code may run %s on another thread, where it could wait forever "
                            "for the lock; move its body to a function that is not a test",
                            test->path);
    VEC_EACH (caller, callers->tests) {
        if (!will_lock(needs, *caller) || !lock_module_can_nest(&needs->arena, crate))
            return arena_format(&needs->arena,
                                "%s calls %s, so a lock in that could deadlock; move its body to a "
                                "function that is not a test",
                                (*caller)->path, test->path);
    }
    return NULL;
}

static bool give_up_needs_of(struct needs *needs, const struct item *test, const char *why)
{
    bool any = false;
    VEC_EACH (need, needs->all) {
        if (need_can_be_met(*need) && need_has(*need, test)) {
            need_give_up(*need, why);
            any = true;
        }
    }
    return any;
}

static bool rule_out_in(struct needs *needs, const struct crate *crate)
{
    bool any = false;
    VEC_EACH (test, crate->items) {
        if (!(*test)->is_test || !will_lock(needs, *test))
            continue;
        struct callers callers = callers_find(crate, *test);
        const char *why = why_it_could_hang(needs, crate, *test, &callers);
        any |= why && give_up_needs_of(needs, *test, why);
        /* An earlier patch may have locked the test, and then its callers have to do without. */
        for (size_t i = 0; why && will_lock(needs, *test) && i < callers.tests.count; i++)
            any |= give_up_needs_of(needs, callers.tests.items[i], why);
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
    item_list tests = {0};
    VEC_EACH (member, group->members)
        VEC_PUSH(tests, member->function);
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
