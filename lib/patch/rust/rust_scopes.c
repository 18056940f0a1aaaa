#include "patch/rust/rust_scopes.h"

#include <string.h>

static const char crate_wide[] = "pub(crate) ";

const struct token *scope_skip_attributes(const struct token *first)
{
    while (tokens_match(first, "# ["))
        first = token_next(first + 1);
    return first;
}

const struct token *scope_skip_visibility(const struct token *head)
{
    if (!token_is(head, "pub"))
        return head;
    return token_is(head + 1, "(") ? token_next(head + 1) : head + 1;
}

bool scope_has_statement(const struct item *module, const char *texts)
{
    const struct token *first = item_opening(module) + 1;
    for (const struct token *at = first; at < module->body->partner; at = token_next(at)) {
        if (tokens_match(at, texts) && (at == first || !token_is(at - 1, "]")))
            return true;
    }
    return false;
}

static bool has_condition(const struct token *from, const struct token *to)
{
    for (const struct token *at = from; (at = tokens_find(at, to, "[ cfg (")); at++) {
        if (!tokens_match(at, "[ cfg ( test )"))
            return true;
    }
    return false;
}

bool scope_has_condition(const struct item *item)
{
    return has_condition(item->first, item->head) ||
           (item->body && has_condition(item->body, item_opening(item)));
}

const char *scope_path_to(struct arena *arena, const struct crate *crate, const struct item *item,
                          const struct item *user)
{
    const struct item *module = item_module(user->parent);
    bool is_linted = crate_mentions(crate, "unused_qualifications");
    while (is_linted && module != item->parent && module->parent &&
           scope_has_statement(module, "use super : : * ;"))
        module = item_module(module->parent);
    if (is_linted && scope_has_statement(module, "use crate : : * ;") && !item->parent->parent)
        module = item->parent;
    return module == item->parent && !user->macro ? item->name
                                                  : arena_format(arena, "crate::%s", item->path);
}

static bool is_open_to(const struct item *step, const struct item *user)
{
    return item_is_within(user, step->parent) || tokens_match(step->head, "pub ( crate )") ||
           (token_is(step->head, "pub") && !token_is(step->head + 1, "("));
}

bool scope_can_open(const struct workspace *workspace, const struct crate *crate,
                    const struct item *item, const struct item *user)
{
    for (const struct item *step = item; !item_is_within(user, step); step = step->parent) {
        if (step->parent->kind != ITEM_MODULE || scope_has_condition(step))
            return false;
        if (!is_open_to(step, user) &&
            (token_is(step->head, "pub") || !step->only_in_tests ||
             !workspace_holds(workspace, step->file) ||
             source_line_width(step->file, step->head->text) + strlen(crate_wide) >
                 crate->line_width))
            return false;
    }
    return true;
}

void scope_open(const struct item *item, const struct item *user)
{
    for (const struct item *step = item; !item_is_within(user, step); step = step->parent) {
        if (!is_open_to(step, user))
            source_edit(step->file, step->head->text, 0, crate_wide);
    }
}
