#include "patch/rust/callers.h"

#include <string.h>

#include "patch/rust/mentions.h"
#include "patch/rust/rust_macro.h"

static bool can_name(const struct item *user, const struct item *function)
{
    return token_is(function->head, "pub") ||
           item_is_within(user, function->macro ? function->macro->place.parent : function->parent);
}

static bool has_namesake(const struct crate *crate, const struct item *scope,
                         const struct item *function)
{
    VEC_EACH (item, crate->items) {
        if ((*item)->parent == scope && (*item)->kind == ITEM_FUNCTION &&
            strcmp((*item)->name, function->name) == 0)
            return true;
    }
    return false;
}

/* Whether FUNCTION's name can mean it in MODULE, which may have imported it. */
static bool is_meant_in(const struct crate *crate, const struct item *module,
                        const struct item *function)
{
    return module == function->parent ||
           (module && can_name(module, function) && !has_namesake(crate, module, function));
}

static bool path_may_lead_to(const struct crate *crate, const struct item *user,
                             const struct token *step, const struct item *function)
{
    const struct item *module = item_module(user);
    for (const struct token *at = step; module && token_is(at, "super"); at -= 3) {
        module = module->parent;
        if (!tokens_match(at - 2, ": :"))
            break;
    }
    if (token_is(step, "super") || token_is(step, "self") || token_is(step, "crate"))
        return is_meant_in(crate, token_is(step, "crate") ? crate->root : module, function);
    VEC_EACH (item, crate->items) {
        if ((*item)->kind == ITEM_MODULE && token_is(step, (*item)->name) &&
            is_meant_in(crate, *item, function))
            return true;
    }
    /* A module that was imported under another name. */
    for (const struct token *at = user->file->tokens; at < user->file->tokens->partner; at++) {
        if (token_is(at, "as") && at[1].length == step->length &&
            memcmp(at[1].text, step->text, step->length) == 0)
            return true;
    }
    return false;
}

static bool starts_statement(const struct token *token)
{
    return token[-1].kind == TOKEN_EDGE || token_is(token - 1, ";");
}

static bool is_in_import(const struct token *token)
{
    while (!starts_statement(token) && !token_is(token, "use") && !token_is(token, "("))
        token--;
    return token_is(token, "use");
}

/* The bracket that closes around TOKEN, or the file's edge. */
static const struct token *closer_of(const struct token *token)
{
    while (token->kind != TOKEN_CLOSE && token->kind != TOKEN_EDGE)
        token = token_next(token);
    return token;
}

/* Whether TOKEN lies in an attribute or in cfg!(). */
static bool is_in_condition(const struct token *token)
{
    for (const struct token *at = closer_of(token); at->kind == TOKEN_CLOSE;
         at = closer_of(at + 1)) {
        const struct token *before = at->partner - 1;
        if (token_is(before, "#") ||
            (token_is(before, "!") && (token_is(before - 1, "cfg") || token_is(before - 1, "#"))))
            return true;
    }
    return false;
}

static bool is_in_arms_pattern(const struct token *token)
{
    const struct token *at = closer_of(token);
    while (at->kind == TOKEN_CLOSE && !tokens_match(at + 1, "= >"))
        at = closer_of(at + 1);
    return at->kind == TOKEN_CLOSE;
}

/* The last step of the path before the name at TOKEN, which an import may list in braces. */
static const struct token *step_before(const struct token *token)
{
    const struct token *start = token_is(token - 1, ":") ? token : closer_of(token)->partner;
    return start->kind != TOKEN_EDGE && token_is(start - 1, ":") ? start - 3 : NULL;
}

/* Whether the nearest import of the name at TOKEN, in a block around it, is of something else. */
static bool is_imported_namesake(const struct crate *crate, const struct item *user,
                                 const struct token *token, const struct item *function)
{
    const struct token *outermost = item_module(user)->body;
    for (const struct token *end = closer_of(token);; end = closer_of(end + 1)) {
        for (const struct token *at = end->partner + 1; at < end; at = token_next(at)) {
            const struct token *name =
                token_is(at, "use") ? tokens_find(at, token_statement_end(at), function->name)
                                    : NULL;
            if (name && !token_is(name + 1, ":") && !token_is(name + 1, "as") && step_before(name))
                return !path_may_lead_to(crate, user, step_before(name), function);
        }
        if (end->partner == outermost || end->kind == TOKEN_EDGE)
            return false;
    }
}

/* Whether TOKEN names a new variable or a field. */
static bool binds(const struct token *token)
{
    const struct token *after = token + 1;
    while (token_is(after, ")"))
        after++;
    if (token_is(token + 1, ":") || token_is(after, "|") ||
        (token_is(token - 1, "|") && token_is(token + 1, ",")) || tokens_match(after, "= >") ||
        is_in_arms_pattern(token))
        return true;
    while (!starts_statement(token) && !token_is(token, "=") && !token_is(token, "in") &&
           !token_is(token, "let") && !token_is(token, "for"))
        token--;
    return token_is(token, "let") || token_is(token, "for");
}

static bool is_variable(const struct item *user, const struct token *token, const char *name)
{
    const struct token *first =
        user->kind == ITEM_FUNCTION ? tokens_find(user->head, token, name) : NULL;
    if (first && token_is(first - 1, "fn"))
        first = tokens_find(first + 1, token, name);
    return binds(token) || (first && binds(first));
}

static bool takes_no_arguments(const struct item *function)
{
    const struct token *keyword = tokens_find(function->head, function->body, "fn");
    return keyword && tokens_match(keyword + 2, "( )");
}

static bool may_mean(const struct crate *crate, const struct item *user, const struct token *token,
                     const struct item *function)
{
    bool is_call = token_is(token + 1, "(");
    if (!can_name(user, function) || token_is(token - 1, "mod") || token_is(token - 1, ".") ||
        token_is(token + 1, "!") || tokens_match(token + 1, ": :") || is_in_condition(token) ||
        (is_in_import(token) && !token_is(token + 1, "as")))
        return false;
    /* A test is often named after the function that it tests, which takes arguments. */
    if (is_call && !token_is(token + 2, ")") && takes_no_arguments(function))
        return false;
    if (token[-1].kind != TOKEN_EDGE && tokens_match(token - 2, ": :"))
        return path_may_lead_to(crate, user, token - 3, function);
    return (is_call || !is_variable(user, token, function->name)) &&
           !is_imported_namesake(crate, user, token, function) &&
           (function->parent->kind != ITEM_MODULE ||
            is_meant_in(crate, item_module(user), function));
}

/* Whether TOKEN is a call that USER makes itself, there and then. */
static bool is_plain_call(const struct item *user, const struct token *token)
{
    if (user->kind != ITEM_FUNCTION || user->parent->kind == ITEM_IMPL ||
        (user->is_async && !user->is_test) || token < user->body || !token_is(token + 1, "("))
        return false;
    /* Back through what encloses it. A closure or a macro that holds it starts in its statement. */
    bool in_statement = true;
    for (const struct token *at = token - 1; at > user->body; at--) {
        if (at->kind == TOKEN_CLOSE) {
            at = at->partner;
        } else if (at->kind == TOKEN_OPEN) {
            in_statement = true;
            if (token_is(at - 1, "!"))
                return false;
        } else if (token_is(at, ";")) {
            in_statement = false;
        } else if (in_statement && (token_is(at, "|") || token_is(at, "async"))) {
            return false;
        }
    }
    return true;
}

/* Add to FUNCTIONS those that name FUNCTION. False if it escapes. */
static bool add_users(const struct crate *crate, const struct item *function, item_list *functions)
{
    bool stays = true;
    for (const struct mention *at = mentions_of(crate, function); at; at = at->next) {
        if (!may_mean(crate, at->user, at->token, function))
            continue;
        stays &= is_plain_call(at->user, at->token);
        if (at->user->kind == ITEM_FUNCTION && !items_have(functions, at->user))
            VEC_PUSH(*functions, at->user);
    }
    return stays;
}

/* Whether the argument at TOKEN may name one of a macro's tests, which its file then calls. */
static bool is_called_name(const struct token *token, const void *crate)
{
    if (token->kind != TOKEN_WORD || token_is(token - 1, ".") || tokens_match(token - 2, ": :") ||
        (token_is(token + 1, "(") && !token_is(token - 1, "fn")))
        return false;
    VEC_EACH (item, ((const struct crate *)crate)->items) {
        if (token_is(token, (*item)->name))
            return false;
    }
    const struct token *end = closer_of(token);
    while (end->kind != TOKEN_EDGE)
        end = closer_of(end + 1);
    for (const struct token *at = end->partner + 1; at < end; at++) {
        if (at->length == token->length && memcmp(at->text, token->text, at->length) == 0 &&
            tokens_match(at + 1, "( )") && !token_is(at - 1, ".") && !token_is(at - 1, "fn"))
            return true;
    }
    return false;
}

struct callers callers_find(const struct crate *crate, const struct item *function)
{
    item_list users = {0};
    struct callers callers = {.escapes = !add_users(crate, function, &users)};
    callers.escapes |=
        function->macro && macro_find_argument(function->macro, is_called_name, crate);
    for (size_t i = 0; i < users.count; i++) {
        const struct item *user = users.items[i];
        callers.escapes |= !add_users(crate, user, &users);
        if (user->is_test)
            VEC_PUSH(callers.tests, user);
    }
    VEC_FREE(users);
    return callers;
}

bool callers_involve(const struct crate *crate, const item_list *tests)
{
    bool involved = false;
    VEC_EACH (item, crate->items) {
        if (involved || !(*item)->is_test)
            continue;
        struct callers callers = callers_find(crate, *item);
        involved = (callers.escapes || callers.tests.count) && items_have(tests, *item);
        VEC_EACH (caller, callers.tests)
            involved |= items_have(tests, *caller);
        VEC_FREE(callers.tests);
    }
    return involved;
}
