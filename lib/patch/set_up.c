#include "patch/set_up.h"

#include <string.h>

#include "patch/rust/reach.h"

static bool is_set_up(const struct item *item, const text_list *names)
{
    bool is_named = false;
    VEC_EACH (name, *names)
        is_named |= strcmp(item->name, *name) == 0;
    return is_named && item->kind == ITEM_FUNCTION && !item->is_test &&
           (tokens_find(item->body, item->last, "call_once") ||
            tokens_find(item->body, item->last, "get_or_init"));
}

static struct reach reach_of(const struct crate *crate, const struct item *set_up)
{
    return reach_find(crate, set_up->parent->kind == ITEM_IMPL ? set_up->parent : set_up);
}

const struct token *set_up_find_call(const struct crate *crate, const text_list *names,
                                     const struct item *function)
{
    const struct token *first = function->last;
    VEC_EACH (item, crate->items) {
        if (!is_set_up(*item, names))
            continue;
        struct reach reach = reach_of(crate, *item);
        for (const struct token *at = function->body; at < first; at++)
            first = reach_named_by(&reach, function, at) ? at : first;
        VEC_FREE(reach.items);
    }
    return first;
}

void set_up_find_callers(const struct crate *crate, const text_list *names, item_list *tests)
{
    VEC_EACH (item, crate->items) {
        if (!is_set_up(*item, names))
            continue;
        struct reach reach = reach_of(crate, *item);
        VEC_EACH (user, reach.items) {
            if ((*user)->is_test)
                VEC_PUSH(*tests, *user);
        }
        VEC_FREE(reach.items);
    }
}
