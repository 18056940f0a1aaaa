#include "patch/rust/rust_imports.h"

#include <string.h>

struct pruning {
    struct arena *arena;
    const struct crate *crate;
    const removal_list *removals;
    const struct item *scope;
    struct source_file *file;
};

/* One `use`, and which of its tokens go. */
struct import {
    const struct token *first;
    const struct token *last;
    bool *is_gone;
};

static bool is_removed(const struct pruning *pruning, const struct token *token)
{
    VEC_EACH (removal, *pruning->removals) {
        if (removal->first <= token && token <= removal->last)
            return true;
    }
    return false;
}

static bool may_borrow_names(const struct token *body)
{
    return tokens_find(body, body->partner, "use super") ||
           tokens_find(body, body->partner, "use crate : : *");
}

static bool is_foreign_import(const struct token *token)
{
    return token_is(token, "use") && !token_is(token + 1, "super") &&
           !token_is(token + 1, "crate") && !token_is(token + 1, "self");
}

/* Counts the uses of NAME in BODY: those that were removed, and then those that stay. */
static void count_uses(const struct pruning *pruning, const struct token *body, const char *name,
                       size_t counts[2])
{
    for (const struct token *at = body + 1; at < body->partner; at++) {
        if (tokens_match(at, "mod") && token_is(at + 2, "{") && !may_borrow_names(at + 2))
            at = at[2].partner;
        else if (is_foreign_import(at))
            at = token_statement_end(at);
        else if (token_is(at, name) &&
                 (!token_is(at - 1, ":") || !token_is(at - 2, ":") || token_is(at - 3, "super")))
            counts[!is_removed(pruning, at)]++;
    }
}

static bool has_lost_its_uses(const struct pruning *pruning, const struct token *leaf)
{
    const char *name = tokens_text(pruning->arena, leaf, leaf);
    size_t counts[2] = {0};
    count_uses(pruning, pruning->scope->body, name, counts);
    VEC_EACH (item, pruning->crate->items) {
        const struct token *body = (*item)->body;
        if (*item != pruning->scope && body && body->kind == TOKEN_EDGE &&
            item_is_within(*item, pruning->scope) && may_borrow_names(body))
            count_uses(pruning, body, name, counts);
    }
    return counts[0] && !counts[1];
}

static void drop(const struct import *import, const struct token *first, const struct token *last)
{
    for (; first <= last; first++)
        import->is_gone[first - import->first] = true;
}

/* Prune the tree from FIRST to LAST. False if nothing is left of it. */
static bool prune_tree(const struct pruning *pruning, const struct import *import,
                       const struct token *first, const struct token *last)
{
    if (!token_is(last, "}"))
        return last < first || last->kind != TOKEN_WORD || !has_lost_its_uses(pruning, last);
    const struct token *kept = NULL, *kept_end = NULL;
    size_t kept_count = 0, count = 0;
    for (const struct token *at = last->partner + 1, *end; at < last; at = end + 1, count++) {
        for (end = at; end < last && !token_is(end, ",");)
            end = token_next(end);
        if (prune_tree(pruning, import, at, end - 1)) {
            kept = at;
            kept_end = end;
            kept_count++;
        } else {
            drop(import, at, end < last ? end : end - 1);
        }
    }
    if (kept_count == 1 && count > 1 && !token_is(kept, "self")) {
        drop(import, last->partner, last->partner);
        drop(import, kept_end, last);
    }
    return kept_count || !count;
}

static const char *blanks_before(struct arena *arena, const struct token *token)
{
    const char *start = token[-1].text + token[-1].length;
    return arena_format(arena, "%.*s", (int)(token->text - start), start);
}

/* What is left of IMPORT, in one line or else in the lines that it had. */
static const char *write_import(struct arena *arena, const struct import *import, bool is_flat)
{
    const char *text = "use", *blanks = NULL;
    const struct token *previous = import->first;
    for (const struct token *at = previous + 1; at <= import->last; at++) {
        const char *own = blanks_before(arena, at);
        blanks = !blanks || strchr(own, '\n') ? own : blanks;
        if (import->is_gone[at - import->first])
            continue;
        bool follows_comma = token_is(previous, ",");
        if (token_is(at, "}") && follows_comma && (is_flat || !strchr(own, '\n')))
            text = arena_format(arena, "%.*s", (int)strlen(text) - 1, text);
        if (token_is(at, "}") || token_is(previous, ":"))
            blanks = is_flat || token_is(previous, ":") ? "" : own;
        else if (is_flat)
            blanks = follows_comma || (previous->kind == TOKEN_WORD && at->kind == TOKEN_WORD) ||
                             previous == import->first
                         ? " "
                         : "";
        const char *newline = strchr(blanks, '\n');
        text = arena_format(arena, "%s%s%s", text, newline ? newline : blanks,
                            tokens_text(arena, at, at));
        previous = at;
        blanks = NULL;
    }
    return text;
}

static void prune_import(const struct pruning *pruning, const struct token *first)
{
    struct arena *arena = pruning->arena;
    struct import import = {first, token_statement_end(first), NULL};
    size_t count = (size_t)(import.last - first) + 1;
    import.is_gone = arena_allocate(arena, count, sizeof *import.is_gone);
    if (!prune_tree(pruning, &import, first + 1, import.last - 1)) {
        while (token_is(first - 1, "]") && token_is(first[-1].partner - 1, "#"))
            first = first[-1].partner - 1;
        source_remove_lines(pruning->file, first, import.last);
    } else if (memchr(import.is_gone, true, count)) {
        /* rustfmt gives a list within a list its own lines. */
        const char *text = write_import(arena, &import, true), *list = strchr(text, '{');
        size_t indent = strlen(source_indent(arena, pruning->file, first->text));
        if ((list && strchr(list + 1, '{')) || indent + strlen(text) > pruning->crate->line_width)
            text = write_import(arena, &import, false);
        source_replace(pruning->file, first, import.last, text);
    }
}

static void prune_scope(const struct pruning *pruning)
{
    const struct token *body = pruning->scope->body;
    for (const struct token *at = body + 1; at < body->partner; at = token_next(at)) {
        if (token_is(at, "use") && !token_is(at - 1, "pub") && !token_is(at - 1, ")") &&
            !is_removed(pruning, at))
            prune_import(pruning, at);
    }
}

void imports_prune(struct arena *arena, const struct crate *crate, const removal_list *removals)
{
    item_list done = {0};
    VEC_EACH (removal, *removals) {
        const struct token *edge = removal->file->tokens;
        for (const struct item *scope = removal->scope;
             scope && scope->body >= edge && scope->body < edge->partner; scope = scope->parent) {
            if (!items_have(&done, scope))
                prune_scope(&(struct pruning){arena, crate, removals, scope, removal->file});
            VEC_PUSH(done, scope);
        }
    }
    VEC_FREE(done);
}
