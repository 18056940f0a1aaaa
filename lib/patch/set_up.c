#include "patch/set_up.h"

#include <string.h>

#include "analysis/hosts/cargo_config.h"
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

static bool is_set_to(const struct crate *crate, const char *name, const char *value)
{
    VEC_EACH (item, crate->items) {
        for (const struct token *at = (*item)->head;
             (*item)->only_in_tests && (at = tokens_find(at, (*item)->last, "set_var (")); at++) {
            if (token_is(at + 2, name) && token_is(at + 3, ",") && token_is(at + 4, value))
                return true;
        }
    }
    return false;
}

const char *set_up_declared_value(struct arena *arena, const struct crate *crate, const char *name)
{
    const char *manifest = crate->manifest, *value = NULL;
    cargo_config_list files = cargo_config_files(
        arena, arena_format(arena, "%.*s", (int)(path_base(manifest) - manifest), manifest), NULL,
        NULL);
    VEC_EACH (file, files)
        value = value ? value : cargo_config_variable(arena, file->path, name);
    VEC_FREE(files);
    const char *variable = rust_string_literal(arena, name);
    const char *literal = value && variable ? rust_string_literal(arena, value) : NULL;
    return literal && is_set_to(crate, variable, literal) ? literal : NULL;
}
