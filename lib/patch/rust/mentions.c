#include "patch/rust/mentions.h"

#include "base/sets.h"

/* Items come before those that they hold, so the innermost is the last to claim a token. */
static const struct item **find_users(const struct crate *crate, const struct token *edge)
{
    const struct item **users = must_allocate((size_t)(edge->partner - edge) + 1, sizeof(void *));
    VEC_EACH (each, crate->items) {
        const struct item *item = *each;
        bool is_whole = item->body == edge;
        if (!is_whole && item->file->tokens != edge)
            continue;
        for (const struct token *at = is_whole ? edge : item->first;
             at <= (is_whole ? edge->partner : item->last); at++)
            users[at - edge] = item;
    }
    return users;
}

static void index_file(struct crate *crate, const struct token *edge)
{
    const struct item **users = find_users(crate, edge);
    for (const struct token *at = edge->partner - 1; at > edge; at--) {
        const struct mention **first = map_get(&crate->mentions, at->text, at->length);
        if (!first || token_is(at - 1, "fn"))
            continue;
        struct mention mention = {at, users[at - edge] ? users[at - edge] : crate->root, *first};
        *first = arena_copy(&crate->sources->arena, &mention, 1, sizeof mention);
    }
    free(users);
}

void mentions_index(struct crate *crate)
{
    if (crate->mentions.count)
        return;
    struct map files = {0};
    VEC_EACH (item, crate->items) {
        if ((*item)->kind == ITEM_FUNCTION)
            map_need(&crate->mentions, (*item)->name, strlen((*item)->name), sizeof(void *));
    }
    VEC_EACH (item, crate->items) {
        const struct token *body = (*item)->body;
        if (set_add(&files, (*item)->file->tokens))
            index_file(crate, (*item)->file->tokens);
        if (body && body->kind == TOKEN_EDGE && set_add(&files, body))
            index_file(crate, body);
    }
    map_free(&files);
}

const struct mention *mentions_of(const struct crate *crate, const struct item *function)
{
    const struct mention *const *first =
        map_get(&crate->mentions, function->name, strlen(function->name));
    return first ? *first : NULL;
}
