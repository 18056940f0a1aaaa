#include "audit/rust/imports.h"

enum {
    DEEPEST_GROUP = 32
};

/* The comma-separated trees in [AT, END), which follow the path that ends in PREFIX. */
static void read_trees(struct arena *arena, const struct token *at, const struct token *end,
                       struct import prefix, unsigned depth, import_list *imports)
{
    struct import path = prefix;
    for (; at <= end; at = token_next(at)) {
        if (at == end || token_is(at, ",")) {
            if (path.name)
                VEC_PUSH(*imports, path);
            path = prefix;
        } else if (token_is(at, "{")) {
            path.name = NULL;
            if (depth < DEEPEST_GROUP)
                read_trees(arena, at + 1, at->partner, path, depth + 1, imports);
        } else if (token_is(at, "*")) {
            VEC_PUSH(*imports, (struct import){.module = path.item});
            path.name = NULL;
        } else if (token_is(at, "self")) {
            path.name = path.item;
        } else if (token_is(at - 1, "as")) {
            path.name = tokens_text(arena, at, at);
        } else if (at->kind == TOKEN_WORD && !token_is(at, "as")) {
            path.module = path.item;
            path.name = path.item = tokens_text(arena, at, at);
        }
    }
}

bool imports_begin_at(const struct token *token)
{
    /* `impl Trait + use<'a>` is a type. */
    return token->kind == TOKEN_WORD && token_is(token, "use") && !token_is(token + 1, "<");
}

void imports_read(struct arena *arena, const struct token *edge, import_list *imports)
{
    for (const struct token *at = edge + 1; at < edge->partner; at++) {
        if (imports_begin_at(at))
            read_trees(arena, at + 1, token_statement_end(at), (struct import){"", "", NULL}, 0,
                       imports);
    }
}
