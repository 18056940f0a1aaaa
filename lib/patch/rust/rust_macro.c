#include "patch/rust/rust_macro.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

/* Macros may call each other in a circle. */
enum {
    DEEPEST_CALL = 4
};

const struct token *macro_name_end(const struct token *first)
{
    if (tokens_match(first, "[ <"))
        return first->partner;
    first += token_is(first, "$");
    return first->kind == TOKEN_WORD ? first : NULL;
}

static const struct token *find_argument(const struct macro *macro,
                                         bool (*accepts)(const struct token *, const void *),
                                         const void *context, unsigned depth)
{
    const struct token *found = NULL;
    for (const struct macro_call *call = macro->calls; call && !found; call = call->next) {
        for (const struct token *at = call->name + 3; at < call->name[2].partner; at++) {
            if (accepts(at, context))
                return at;
        }
        if (call->parent->macro && depth < DEEPEST_CALL)
            found = find_argument(call->parent->macro, accepts, context, depth + 1);
    }
    return found;
}

const struct token *macro_find_argument(const struct macro *macro,
                                        bool (*accepts)(const struct token *, const void *context),
                                        const void *context)
{
    return find_argument(macro, accepts, context, 0);
}

static bool is_step(const struct token *token, const void *step)
{
    return token_is(token, step);
}

static bool is_part_of_step(const struct token *token, const void *step)
{
    for (const char *at = step; token->kind == TOKEN_WORD && *at; at++) {
        if (strncasecmp(at, token->text, token->length) == 0)
            return true;
    }
    return false;
}

/* Whether STEP has the fixed parts of `[<test_ $name:snake>]`, whose bracket is OPEN. */
static bool may_be_pasted(const struct token *open, const char *step)
{
    struct arena arena = {0};
    const char *pattern = "";
    for (const struct token *at = open + 1; at < open->partner; at++) {
        if (at->kind == TOKEN_WORD && !token_is(at - 1, ":"))
            pattern = arena_format(&arena, "%s%s", pattern,
                                   token_is(at - 1, "$") ? "*" : tokens_text(&arena, at, at));
        else if (at->kind == TOKEN_STRING)
            pattern = arena_format(&arena, "%s*", pattern);
    }
    bool fits = fnmatch(pattern, step, 0) == 0;
    arena_free(&arena);
    return fits;
}

static bool may_be_named(const struct item *item, const char *step)
{
    const char *keyword = item->kind == ITEM_MODULE ? "mod" : "fn";
    step += starts_with(step, "r#") ? 2 : 0;
    if (item->macro && *item->name == '$')
        return macro_find_argument(item->macro, is_step, step);
    if (item->macro && *item->name == '[')
        return may_be_pasted(tokens_find(item->head, item->body, keyword) + 1, step) &&
               macro_find_argument(item->macro, is_part_of_step, step);
    return strcmp(item->name, step) == 0;
}

static bool has_path(const struct item *item, const char *name, size_t length, unsigned depth)
{
    if (item->macro && item == &item->macro->place) {
        for (const struct macro_call *call = item->macro->calls; call; call = call->next) {
            if (depth < DEEPEST_CALL && has_path(call->parent, name, length, depth + 1))
                return true;
        }
        return false;
    }
    if (!item->parent || !length)
        return !item->parent && !length;
    size_t start = length;
    while (start && name[start - 1] != ':')
        start--;
    char *step = must_format("%.*s", (int)(length - start), name + start);
    bool fits = may_be_named(item, step);
    free(step);
    return fits && has_path(item->parent, name, start < 2 ? 0 : start - 2, depth);
}

bool macro_gives_path(const struct item *item, const char *name, size_t length)
{
    return has_path(item, name, length, 0);
}
