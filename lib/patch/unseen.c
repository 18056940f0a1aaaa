#include "patch/unseen.h"

#include <string.h>

#include "patch/rust/reach.h"
#include "trace/word_list.h"

/* The items that may lead to the variable's name. */
static item_list find_users(struct arena *arena, const struct crate *crate, const char *name)
{
    const char *literal = rust_string_literal(arena, name);
    item_list users = {0};
    VEC_EACH (item, crate->items) {
        bool names_it = false;
        for (const struct token *at = (*item)->head; literal && at < (*item)->last; at++)
            names_it |= token_is(at, literal);
        if (!names_it || (*item)->kind == ITEM_MODULE)
            continue;
        struct reach reach = reach_find(crate, *item);
        VEC_EACH (user, reach.items)
            VEC_PUSH(users, *user);
        VEC_FREE(reach.items);
    }
    return users;
}

/* If they do not, the name is in a constant or another crate, and any test may come to it. */
static bool explain_reads(const item_list *users, const struct crate *crate,
                          const struct history *history)
{
    item_list readers = {0};
    VEC_EACH (use, history->uses) {
        if ((*use)->dependence && !(*use)->dependence->is_unlikely)
            crate_find_test(crate, (*use)->test->name, &readers);
    }
    bool explained = users->count;
    VEC_EACH (reader, readers)
        explained &= items_have(users, *reader);
    VEC_FREE(readers);
    return explained;
}

static item_list find_recorded(const struct crate *crate, const struct image *image)
{
    item_list recorded = {0};
    VEC_EACH (test, image->tests) {
        item_list found = {0};
        crate_find_test(crate, (*test)->name, &found);
        /* Of several, cfg chose one, and the others did not run. */
        if (found.count == 1)
            VEC_PUSH(recorded, found.items[0]);
        VEC_FREE(found);
    }
    return recorded;
}

/* A macro's tests and a function's cases have no item each. */
static bool has_dormant_part(const struct item *item)
{
    return item->kind != ITEM_MODULE &&
           (tokens_find(item->head, item->last, "feature =") ||
            (item->kind == ITEM_MACRO && tokens_find(item->head, item->last, "[ ignore")) ||
            tokens_find(item->first, item->head, "[ ignore ] # [ case"));
}

/* One that a later test looked for in vain, as it would to learn whether to skip its work. */
static const char *find_switch(const struct image *image, const char *writer)
{
    VEC_EACH (resource, image->resources) {
        if ((*resource)->written || text_is_one_of((*resource)->name, "RUST_* TMPDIR"))
            continue;
        VEC_EACH (access, (*resource)->accesses) {
            if ((*access)->test && op_is_getenv((*access)->op) && (*access)->value == VALUE_UNSET &&
                strcmp((*access)->test->name, writer) > 0)
                return (*resource)->name;
        }
    }
    return NULL;
}

const char *unseen_reader(struct arena *arena, const struct crate *crate, const struct image *image,
                          const struct history *history, const char *writer, bool is_strict)
{
    item_list users = find_users(arena, crate, history->name);
    item_list recorded = find_recorded(crate, image);
    bool any_may_read = is_strict || !explain_reads(&users, crate, history);
    const char *reason = NULL;
    VEC_EACH (each, crate->items) {
        const struct item *item = *each;
        bool is_user = items_have(&users, item);
        if (reason || item->macro || (item->is_test && strcmp(item->path, writer) <= 0))
            continue;
        if (item->is_test && (any_may_read || is_user) && !items_have(&recorded, item))
            reason = arena_format(arena, "%s did not run", item->path);
        else if ((is_strict || (is_user && item->only_in_tests)) && has_dormant_part(item))
            reason = arena_format(arena, "part of %s may not have run", item->path);
    }
    const char *name = !reason && is_strict ? find_switch(image, writer) : NULL;
    VEC_FREE(users);
    VEC_FREE(recorded);
    return name ? arena_format(arena, "a test may do more when %s is set", name) : reason;
}
