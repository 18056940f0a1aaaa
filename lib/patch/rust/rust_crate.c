#include "patch/rust/rust_crate.h"

#include <string.h>

#include "patch/rust/rust_macro.h"

enum {
    DEEPEST_SCOPE = 64
};

typedef VEC(struct macro_call) call_list;

struct scope {
    struct crate *crate;
    call_list *calls; /* those that stand where a test could */
    struct sources *sources;
    const struct item *parent;
    struct source_file *file;
    const char *file_folder;   /* where the file was found, which may be through a link */
    const char *module_folder; /* where `mod name;` looks */
    const struct scope *outer;
    unsigned depth;
};

static void scan(const struct scope *scope, const struct token *open);

const struct token *attribute_name(const struct token *hash)
{
    const struct token *name = hash + 2;
    while (name->kind == TOKEN_WORD && tokens_match(name + 1, ": :"))
        name += 3;
    return name;
}

/* The token after the attribute at HASH, or after a macro's `$(#[...])*`. NULL if there is none. */
static const struct token *after_attribute(const struct token *hash)
{
    if (tokens_match(hash, "$ ( # [") && hash[1].partner == hash[3].partner + 1)
        return token_next(token_next(hash + 1));
    return tokens_match(hash, "# [") ? token_next(hash + 1) : NULL;
}

static bool is_attribute(const struct token *hash, const void *name)
{
    return tokens_match(hash, "# [") && token_is(attribute_name(hash), name);
}

static bool is_handed_attributes(const struct item *item)
{
    return item->macro && tokens_find(item->first, item->head, "# [ $");
}

const struct token *item_attribute(const struct item *item, const char *name)
{
    for (const struct token *hash = item->first; hash < item->head; hash = after_attribute(hash)) {
        if (is_attribute(hash, name))
            return hash;
    }
    return is_handed_attributes(item) ? macro_find_argument(item->macro, is_attribute, name) : NULL;
}

static bool marks_a_test(const struct token *hash)
{
    const struct token *name = attribute_name(hash);
    if (token_is(name, "cfg_attr"))
        return tokens_find(name + 3, hash[1].partner, "test");
    return memmem(name->text, name->length, "test", strlen("test")) || token_is(name, "apply") ||
           token_is(name, "quickcheck");
}

static bool asks_for_tests(const struct token *bracket)
{
    if (!tokens_match(bracket, "[ cfg ( all ("))
        return tokens_match(bracket, "[ cfg ( test )");
    for (const struct token *at = bracket + 5; at->kind != TOKEN_CLOSE; at = token_next(at)) {
        if (token_is(at, "test"))
            return true;
    }
    return false;
}

const struct token *item_opening(const struct item *item)
{
    const struct token *last = item->body;
    while (tokens_match(last + 1, "# ! ["))
        last = last[3].partner;
    return last;
}

static void read_attributes(struct item *item)
{
    for (const struct token *hash = item->first; hash < item->head; hash = after_attribute(hash)) {
        item->is_test |=
            item->kind == ITEM_FUNCTION && (marks_a_test(hash) || is_handed_attributes(item));
        item->only_in_tests |= item->is_test || asks_for_tests(hash + 1);
    }
    for (const struct token *last = item->body; last && tokens_match(last + 1, "# ! [");
         last = last[3].partner)
        item->only_in_tests |= asks_for_tests(last + 3);
}

static const struct item *add_item(const struct scope *scope, struct item item,
                                   const struct token *name)
{
    struct arena *arena = &scope->sources->arena;
    const struct item *parent = item.parent = scope->parent;
    item.macro = parent->macro;
    item.name = tokens_text(arena, name, item.macro ? macro_name_end(name) : name);
    item.path = arena_format(arena, "%s%s%s", parent->path, *parent->path ? "::" : "", item.name);
    item.file = scope->file;
    item.only_in_tests = parent->only_in_tests;
    read_attributes(&item);
    const struct item *added = arena_copy(arena, &item, 1, sizeof item);
    /* All else in a macro's body exists once for each call, so no path leads to it. */
    if (!item.macro || item.is_test)
        VEC_PUSH(scope->crate->items, added);
    return added;
}

static struct scope scope_within(const struct scope *scope, const struct item *parent)
{
    struct scope inner = *scope;
    inner.parent = parent;
    inner.outer = scope;
    inner.depth++;
    return inner;
}

static const char *folder_of(struct arena *arena, const char *path)
{
    return arena_format(arena, "%.*s", (int)(path_base(path) - path - 1), path);
}

/* The path that the string TOKEN names from FOLDER. */
static const char *path_in(struct arena *arena, const char *folder, const struct token *token)
{
    const char *start = strchr(token->text, '"') + 1;
    int length = (int)strcspn(start, "\"");
    return *start == '/' ? arena_format(arena, "%.*s", length, start)
                         : arena_format(arena, "%s/%.*s", folder, length, start);
}

/* Move INNER into the file at PATH, unless that is missing or includes itself. */
static bool enter_file(struct scope *inner, const char *path)
{
    struct source_file *file = sources_open(inner->sources, path);
    for (const struct scope *outer = inner->outer; file && outer; outer = outer->outer) {
        if (outer->file == file)
            return false;
    }
    inner->file = file;
    inner->module_folder = inner->file_folder = folder_of(&inner->sources->arena, path);
    return file;
}

static void scan_module(const struct scope *scope, struct item item, const struct token *name)
{
    struct arena *arena = &scope->sources->arena;
    const struct token *hash = item_attribute(&item, "path");
    bool in_block = scope->parent->body && scope->parent->body->kind == TOKEN_OPEN;
    const char *named =
        hash && tokens_match(hash, "# [ path =") && hash[4].kind == TOKEN_STRING
            ? path_in(arena, in_block ? scope->module_folder : scope->file_folder, hash + 4)
            : NULL;
    const char *folder =
        arena_format(arena, "%s/%s", scope->module_folder, tokens_text(arena, name, name));
    struct scope inner = scope_within(scope, NULL);
    if (item.body) {
        inner.module_folder = named ? named : folder;
    } else {
        if (named ? !enter_file(&inner, named)
                  : !enter_file(&inner, arena_format(arena, "%s.rs", folder)) &&
                        !enter_file(&inner, arena_format(arena, "%s/mod.rs", folder)))
            return;
        inner.module_folder = named ? inner.file_folder : folder;
        item.body = inner.file->tokens;
    }
    inner.parent = add_item(scope, item, name);
    scan(&inner, item.body);
}

static const struct token *skip_qualifiers(struct item *item)
{
    const struct token *at = item->head;
    if (token_is(at, "pub"))
        at = token_is(at + 1, "(") ? token_next(at + 1) : at + 1;
    while (token_is(at, "async") || token_is(at, "unsafe") || token_is(at, "const") ||
           token_is(at, "extern") || tokens_match(at - 1, "extern \"C\""))
        item->is_async |= token_is(at++, "async");
    return at;
}

/* Find the item's block or its semicolon. A block among generic arguments is neither. */
static void find_end(struct item *item, const struct token *at)
{
    const struct token *end = at;
    for (; end->kind != TOKEN_EDGE && end->kind != TOKEN_CLOSE && !token_is(end, ";");
         end = token_next(end)) {
        bool is_argument = token_is(end, "{") &&
                           (token_is(token_next(end), ">") || token_is(token_next(end), ","));
        if (token_is(end, "{") && !is_argument && item->kind != ITEM_STATIC) {
            item->body = end;
            break;
        }
    }
    item->last = item->body ? end->partner : token_is(end, ";") ? end : end - 1;
}

static const struct token *implemented_type(const struct token *at, const struct token *body)
{
    const struct token *name = at;
    for (int depth = 0; at < body && !token_is(at, "where"); at = token_next(at)) {
        depth += token_is(at, "<") - (token_is(at, ">") && !token_is(at - 1, "-"));
        name = !depth && at->kind == TOKEN_WORD ? at : name;
    }
    return name;
}

/* Returns the token after the call. Items that are written out in it count as its caller's. */
static const struct token *scan_macro_call(const struct scope *scope, const struct token *name)
{
    struct scope inner = scope_within(scope, scope->parent);
    if (scope->parent->kind == ITEM_MODULE || scope->parent->kind == ITEM_MACRO)
        VEC_PUSH(*scope->calls,
                 (struct macro_call){name, scope->parent, scope->crate->items.count, NULL});
    if (!token_is(name, "include") || name[3].kind != TOKEN_STRING)
        scan(&inner, name + 2);
    else if (enter_file(&inner, path_in(&scope->sources->arena, scope->file_folder, name + 3)))
        scan(&inner, inner.file->tokens);
    return token_next(name + 2);
}

/* The same for a function or a module in a macro's body. One whose block is `$body` has no item. */
static const struct token *scan_written_item(const struct scope *scope, struct item item,
                                             const struct token *keyword)
{
    if (!(token_is(keyword, "fn") || token_is(keyword, "mod")) || !macro_name_end(keyword + 1))
        return keyword + 1;
    item.kind = token_is(keyword, "fn") ? ITEM_FUNCTION : ITEM_MODULE;
    find_end(&item, keyword);
    if (!item.body || tokens_find(keyword + 1, item.body, "fn") ||
        tokens_find(keyword + 1, item.body, "mod"))
        return keyword + 1;
    struct scope inner = scope_within(scope, add_item(scope, item, keyword + 1));
    if (item.kind == ITEM_MODULE)
        scan(&inner, item.body);
    return item.last + 1;
}

static const struct token *scan_import(const struct scope *scope, const struct token *keyword)
{
    const struct token *end = token_statement_end(keyword);
    for (const struct token *as = keyword; (as = tokens_find(as + 1, end, "as"));) {
        if (!token_is(as + 1, "_"))
            add_item(
                scope,
                (struct item){.kind = ITEM_ALIAS, .first = as - 1, .head = as - 1, .last = as + 1},
                as + 1);
    }
    return token_is(end, ";") ? end + 1 : end;
}

/* Returns the token after the item at FIRST, or just the next one if no item starts there. */
static const struct token *scan_item(const struct scope *scope, const struct token *first)
{
    struct item item = {.first = first, .head = first};
    while (after_attribute(item.head))
        item.head = after_attribute(item.head);
    const struct token *keyword = skip_qualifiers(&item), *name = keyword + 1;
    if (scope->parent->macro && tokens_match(keyword, "$ (")) {
        struct scope repeated = scope_within(scope, scope->parent);
        scan(&repeated, name);
        return token_next(name);
    }
    if (keyword->kind != TOKEN_WORD)
        return keyword > first ? keyword : token_next(first);

    if (tokens_match(keyword, "macro_rules !") && keyword[2].kind == TOKEN_WORD &&
        keyword[3].kind == TOKEN_OPEN) {
        item.kind = ITEM_MACRO;
        item.last = keyword[3].partner;
        return add_item(scope, item, keyword + 2)->last + 1;
    }
    if (token_is(name, "!") && name[1].kind == TOKEN_OPEN)
        return scan_macro_call(scope, keyword);

    name += tokens_match(keyword, "static ref") || tokens_match(keyword, "static mut");
    if (scope->parent->macro)
        return scan_written_item(scope, item, keyword);
    if (token_is(keyword, "use") && !token_is(name, "<"))
        return scan_import(scope, keyword);
    if (token_is(keyword, "impl"))
        item.kind = ITEM_IMPL;
    else if (token_is(keyword, "fn") && name->kind == TOKEN_WORD)
        item.kind = ITEM_FUNCTION;
    else if (token_is(keyword, "static") && name->kind == TOKEN_WORD)
        item.kind = ITEM_STATIC;
    else if (!token_is(keyword, "mod") || name->kind != TOKEN_WORD)
        return keyword + 1;

    find_end(&item, keyword);
    if (item.kind == ITEM_MODULE) {
        scan_module(scope, item, name);
    } else if (item.kind == ITEM_STATIC) {
        add_item(scope, item, name);
    } else if (item.body) {
        name = item.kind == ITEM_IMPL ? implemented_type(keyword, item.body) : name;
        struct scope inner = scope_within(scope, add_item(scope, item, name));
        scan(&inner, item.body);
    }
    return item.last + 1;
}

static void scan(const struct scope *scope, const struct token *open)
{
    for (const struct token *at = open + 1; at < open->partner && scope->depth < DEEPEST_SCOPE;)
        at = scan_item(scope, at);
}

/* The definition that CALL means, if it is CRATE's own and no other crate can call it; or NULL. */
static const struct item *macro_called_by(const struct crate *crate, const struct macro_call *call)
{
    const struct item *found = NULL;
    for (size_t i = 0; i < crate->items.count; i++) {
        const struct item *item = crate->items.items[i];
        bool is_in_scope = i < call->items_before && item_is_within(call->parent, item->parent);
        if (item->kind == ITEM_MACRO && token_is(call->name, item->name) && (is_in_scope || !found))
            found = item;
    }
    return found && !item_attribute(found, "macro_export") ? found : NULL;
}

static struct macro *scan_macro(const struct scope *root, const struct item *definition,
                                const struct item *first_caller)
{
    struct macro *macro = arena_allocate(&root->sources->arena, 1, sizeof *macro);
    *macro = (struct macro){.definition = definition, .place = *definition};
    macro->place.macro = macro;
    macro->place.parent = first_caller;
    macro->place.path = arena_format(&root->sources->arena, "%s!", definition->path);
    macro->place.body = definition->last->partner;
    struct scope inner = scope_within(root, &macro->place);
    inner.file = definition->file;
    for (const struct token *at = macro->place.body + 1; at < definition->last;
         at = token_next(at)) {
        if (tokens_match(at, "= >") && at[2].kind == TOKEN_OPEN)
            scan(&inner, at + 2);
    }
    return macro;
}

/* A macro's body may hold further calls, so the list grows meanwhile. */
static void follow_calls(const struct scope *root)
{
    struct map macros = {0};
    for (size_t i = 0; i < root->calls->count; i++) {
        struct macro_call call = root->calls->items[i];
        const struct item *definition = macro_called_by(root->crate, &call), *home = call.parent;
        if (!definition)
            continue;
        while (home->macro)
            home = home->parent;
        void **known = map_place(&macros, &definition, sizeof(struct item *));
        struct macro *macro = *known = *known ? *known : scan_macro(root, definition, home);
        if (call.parent == &macro->place)
            continue;
        while (!item_is_within(home, macro->place.parent))
            macro->place.parent = macro->place.parent->parent;
        call.next = macro->calls;
        macro->calls = arena_copy(&root->sources->arena, &call, 1, sizeof call);
    }
    map_free(&macros);
}

bool crate_read(struct crate *crate, struct sources *sources)
{
    if (crate->sources)
        return crate->root;
    crate->sources = sources;
    call_list calls = {0};
    struct scope scope = {.crate = crate, .calls = &calls, .sources = sources};
    if (!enter_file(&scope, crate->root_path))
        return false;
    const struct token *edge = scope.file->tokens;
    struct item root = {.name = "crate",
                        .path = "",
                        .file = scope.file,
                        .first = edge,
                        .head = edge,
                        .body = edge,
                        .last = edge->partner,
                        .only_in_tests = crate->is_test};
    read_attributes(&root);
    scope.parent = crate->root = arena_copy(&sources->arena, &root, 1, sizeof root);
    scan(&scope, edge);
    follow_calls(&scope);
    VEC_FREE(calls);
    return true;
}

static bool names_test(const char *name, const char *path)
{
    for (bool at_start = true; *path; at_start = *path++ == ':') {
        name += at_start && starts_with(name, "r#") ? 2 : 0;
        if (*name++ != *path)
            return false;
    }
    return !*name || starts_with(name, "::");
}

/* How much of NAME the function ITEM accounts for. One that is written out counts for more. */
static size_t fit_of(const struct item *item, const char *name)
{
    if (!item->macro)
        return names_test(name, item->path) ? strlen(item->path) + 1 : 0;
    for (size_t length = strlen(name); length; length--) {
        if ((!name[length] || starts_with(name + length, "::")) &&
            macro_gives_path(item, name, length))
            return length;
    }
    return 0;
}

void crate_find_test(const struct crate *crate, const char *name, item_list *found)
{
    /* A module may share a test's name, and then the longer path is the one meant. */
    size_t longest = 0, before = found->count;
    VEC_EACH (item, crate->items) {
        size_t length = (*item)->is_test ? fit_of(*item, name) : 0;
        if (!length || length < longest)
            continue;
        found->count = length > longest ? before : found->count;
        longest = length;
        VEC_PUSH(*found, *item);
    }
}

bool crate_mentions(const struct crate *crate, const char *word)
{
    return (crate->settings && strstr(crate->settings, word)) ||
           tokens_find(crate->root->body, item_opening(crate->root), word);
}

bool crate_has_file(const struct crate *crate, const struct source_file *file)
{
    VEC_EACH (item, crate->items) {
        if ((*item)->file == file)
            return true;
    }
    return false;
}

bool items_have(const item_list *items, const struct item *item)
{
    VEC_EACH (known, *items) {
        if (*known == item)
            return true;
    }
    return false;
}

bool item_has_instances(const struct item *function)
{
    const struct token *keyword = tokens_find(function->head, function->body, "fn");
    return function->macro || !tokens_match(keyword + 2, "( )");
}

const struct item *item_module(const struct item *item)
{
    while (item->kind != ITEM_MODULE)
        item = item->parent;
    return item;
}

bool item_is_within(const struct item *item, const struct item *outer)
{
    while (item && item != outer)
        item = item->parent;
    return item;
}

const char *item_indent_step(struct arena *arena, const struct item *function)
{
    const char *outer = source_indent(arena, function->file, function->head->text);
    const char *inner = source_indent(arena, function->file, function->body[1].text);
    return starts_with(inner, outer) && inner[strlen(outer)] ? inner + strlen(outer) : "    ";
}

const struct token *item_result(const struct item *function)
{
    const struct token *at = function->head;
    while (at < function->body && !tokens_match(at, "- >"))
        at = token_next(at);
    return at < function->body ? at + 2 : NULL;
}

const struct token *item_imports_end(const struct item *function)
{
    const struct token *last = item_opening(function);
    while (token_is(last + 1, "use") || token_is(last + 1, "static") ||
           (token_is(last + 1, "const") && token_is(last + 3, ":")))
        last = token_statement_end(last + 1);
    return last;
}

void item_add_first(struct arena *arena, const struct item *function, const char *statement)
{
    source_add_after(arena, function->file, item_imports_end(function), item_opening(function) + 1,
                     statement);
}
