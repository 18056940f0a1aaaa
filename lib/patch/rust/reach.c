#include "patch/rust/reach.h"

#include <string.h>

#include "patch/rust/rust_macro.h"

/* A bare name means the item beside its user before any other. */
static bool is_hidden(const struct crate *crate, const struct item *item, const struct item *user)
{
    if (item->parent->kind == ITEM_FUNCTION)
        return !item_is_within(user, item->parent);
    VEC_EACH (other, crate->items) {
        if ((*other)->parent != item->parent && (*other)->kind == item->kind &&
            ((*other)->parent == user || (*other)->parent == item_module(user)) &&
            strcmp((*other)->name, item->name) == 0)
            return true;
    }
    return false;
}

/* A function or a static is no method or field, and may be private. A macro's code is anywhere. */
static bool can_be_meant(const struct token *token, const struct item *item,
                         const struct item *user)
{
    if ((item->kind != ITEM_FUNCTION && item->kind != ITEM_STATIC) ||
        item->parent->kind == ITEM_IMPL)
        return true;
    if (token_is(token - 1, ".") && !token_is(token - 2, "."))
        return false;
    return token_is(item->head, "pub") || user->macro || user->kind == ITEM_MACRO ||
           item_is_within(user, item->parent);
}

static bool names(const struct crate *crate, const struct token *token, const struct item *item,
                  const struct item *user)
{
    return token->kind == TOKEN_WORD && item != user && token_is(token, item->name) &&
           can_be_meant(token, item, user) &&
           (tokens_match(token - 2, ": :") || !is_hidden(crate, item, user));
}

static bool is_name_of(const struct token *token, const void *item)
{
    return token_is(token, ((const struct item *)item)->name);
}

/* A macro's test may run whatever the macro writes, or is handed. */
static bool uses(const struct crate *crate, const struct item *user, const struct item *item)
{
    const struct item *source = user->macro ? user->macro->definition : user;
    for (const struct token *token = source->head; token < source->last; token++) {
        if (*token->text == *item->name && names(crate, token, item, user))
            return true;
    }
    return user->macro && macro_find_argument(user->macro, is_name_of, item);
}

bool reach_holds(const struct reach *reach, const struct item *item)
{
    return items_have(&reach->items, item);
}

/* A method counts under its type's name, as its own is often just `new`. */
struct reach reach_find(const struct crate *crate, const struct item *item)
{
    struct reach reach = {.crate = crate};
    VEC_PUSH(reach.items, item);
    for (size_t i = 0; i < reach.items.count; i++) {
        const struct item *used = reach.items.items[i];
        VEC_EACH (user, crate->items) {
            if (!used->is_test && (*user)->kind != ITEM_MODULE &&
                (*user)->parent->kind != ITEM_IMPL && uses(crate, *user, used) &&
                !reach_holds(&reach, *user))
                VEC_PUSH(reach.items, *user);
        }
    }
    return reach;
}

const struct item *reach_named_by(const struct reach *reach, const struct item *user,
                                  const struct token *token)
{
    VEC_EACH (item, reach->items) {
        if (!(*item)->is_test && names(reach->crate, token, *item, user))
            return *item;
    }
    return NULL;
}

bool reach_by_fixture(const struct reach *reach, const struct item *function)
{
    for (const struct token *at = function->head; at < function->body; at++) {
        if (reach_named_by(reach, function, at))
            return true;
    }
    return false;
}

bool item_is_lock(const struct item *item)
{
    if (item->kind != ITEM_STATIC)
        return false;
    for (const struct token *at = item->head; at < item->last && !token_is(at, "="); at++) {
        if (token_is(at, "Mutex") || token_is(at, "RwLock") || token_is(at, "ReentrantMutex"))
            return true;
    }
    return false;
}

bool item_is_test_lock(const struct item *item)
{
    return item->only_in_tests && item_is_lock(item);
}

bool item_has_serial_mark(const struct item *item)
{
    return item_attribute(item, "serial") || item_attribute(item, "parallel") ||
           item_attribute(item, "file_serial") || item_attribute(item, "file_parallel");
}
