/* The suite marks tests with #[serial], and some of them just lack the mark. */
#include <string.h>

#include "patch/group.h"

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

/* The keys that all marked members share, or NULL if marking the rest would not do. */
static const char *common_keys(const struct group *group)
{
    const char *keys = NULL;
    bool one_lacks_it = false;
    VEC_EACH (member, group->members) {
        const struct token *mark = any_mark(member->function);
        one_lacks_it |= !mark;
        if (!mark)
            continue;
        const char *own = keys_of(group->arena, mark);
        if ((keys && strcmp(keys, own) != 0) ||
            (member->writes && !find_mark(member->function, "serial")))
            return NULL;
        keys = own;
    }
    return one_lacks_it ? keys : NULL;
}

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

static bool mark_the_rest(const struct group *group, const char *keys)
{
    VEC_EACH (member, group->members) {
        const struct item *function = member->function;
        if (!keys || any_mark(function))
            continue;
        const char *name = member->writes || !group->crate->has_parallel ? "serial" : "parallel";
        const char *path = is_imported(group->crate, function, name) ? "" : "serial_test::";
        source_add_after(group->arena, function->file, function->head - 1, function->head,
                         arena_format(group->arena, "#[%s%s%s]", path, name, keys));
    }
    return keys;
}

bool convention_serial_test(const struct group *group)
{
    return mark_the_rest(group, common_keys(group));
}

bool convention_serial_test_elsewhere(const struct group *group)
{
    VEC_EACH (member, group->members) {
        if (any_mark(member->function))
            return false;
    }
    return mark_the_rest(group, suites_keys(group));
}
