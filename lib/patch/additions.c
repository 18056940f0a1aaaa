#include "patch/additions.h"

#include <string.h>

#include "patch/rust/rust_macro.h"
#include "patch/rust/rust_scopes.h"

enum {
    FEWEST_IMPORTERS = 3,
    LONGEST_REPEATED_PATH = 30
};

/* Where an addition goes in one crate. */
struct home {
    const struct crate *crate;
    const struct item *module;
    struct source_file *file; /* that has the module's body */
    const char *indent;
    const char *indent_step;
    bool may_be_unused; /* in some build */
};

static bool compiles(struct workspace *workspace, struct crate *crate, const struct crate *sibling,
                     const struct source_file *file)
{
    return crate->package == sibling->package && crate_read(crate, &workspace->sources) &&
           crate_has_file(crate, file);
}

bool additions_is_shared(const struct additions *additions, const struct crate *crate,
                         const struct item *item)
{
    VEC_EACH (other, additions->workspace->crates) {
        if (other != crate && compiles(additions->workspace, other, crate, item->file))
            return true;
    }
    VEC_EACH (twin, crate->items) {
        if ((*twin)->head == item->head && (*twin)->parent != item->parent)
            return true;
    }
    return false;
}

/* The item called NAME that lies directly in MODULE, or with NULL the first that was added. */
static const struct item *find_in(const struct additions *additions, const struct crate *crate,
                                  const struct item *module, const char *name)
{
    VEC_EACH (added, additions->added) {
        if (added->crate == crate && (!module || added->item->parent == module) &&
            strcmp(added->item->name, name) == 0)
            return added->item;
    }
    VEC_EACH (item, crate->items) {
        if ((*item)->parent == module && strcmp((*item)->name, name) == 0)
            return *item;
    }
    return NULL;
}

const struct item *additions_find(const struct additions *additions, const struct crate *crate,
                                  const char *name, const struct item *user)
{
    const struct item *found = NULL;
    for (const struct item *module = additions_is_shared(additions, crate, user) ? crate->root
                                                                                 : user->parent;
         module && !found; module = module->parent)
        found = find_in(additions, crate, module, name);
    return found;
}

const char *additions_path(const struct additions *additions, const struct crate *crate,
                           const char *name, const struct item *user)
{
    return scope_path_to(additions->arena, crate, additions_find(additions, crate, name, user),
                         user);
}

bool additions_name_is_free(const struct additions *additions, const struct crate *crate,
                            const char *name)
{
    VEC_EACH (file, additions->workspace->sources.files) {
        const struct token *edge = (*file)->tokens;
        if (tokens_find(edge, edge->partner, name) && crate_has_file(crate, *file))
            return false;
    }
    return !find_in(additions, crate, NULL, name);
}

const char *additions_free_name(const struct additions *additions, const struct crate *crate,
                                const char *stem)
{
    const char *name = stem;
    for (unsigned number = 2; !additions_name_is_free(additions, crate, name); number++)
        name = arena_format(additions->arena, "%s_%u", stem, number);
    return name;
}

/* ---- Finding the place ---- */

static struct source_file *file_of_body(const struct workspace *workspace,
                                        const struct item *module)
{
    VEC_EACH (file, workspace->sources.files) {
        if ((*file)->tokens == module->body)
            return *file;
    }
    return module->file;
}

static bool can_be_home(const struct workspace *workspace, const struct item *module,
                        const item_list *users)
{
    VEC_EACH (user, *users) {
        if (!item_is_within(*user, module))
            return false;
    }
    return module->kind == ITEM_MODULE && !module->macro &&
           workspace_holds(workspace, file_of_body(workspace, module));
}

static bool is_conditional_within(const struct item *item, const struct item *module)
{
    for (; item && item != module; item = item->parent) {
        if (scope_has_condition(item))
            return true;
    }
    return false;
}

static bool is_always_built_with(const struct item *user, const struct item *module)
{
    bool is_written = !user->macro;
    for (const struct macro_call *call = user->macro ? user->macro->calls : NULL; call;
         call = call->next)
        is_written |=
            !token_is(call->name - 1, "]") && !is_conditional_within(call->parent, module);
    return is_written && !is_conditional_within(user, module);
}

static struct home home_in(const struct additions *additions, const struct crate *crate,
                           const struct item *module, const item_list *users)
{
    struct home home = {.crate = crate,
                        .module = module,
                        .file = file_of_body(additions->workspace, module),
                        .indent = "",
                        .indent_step = item_indent_step(additions->arena, users->items[0]),
                        .may_be_unused = true};
    if (module->body->kind == TOKEN_OPEN)
        home.indent = source_indent(additions->arena, home.file, module->body[1].text);
    VEC_EACH (user, *users)
        home.may_be_unused &=
            !item_is_within(*user, module) || !is_always_built_with(*user, module);
    return home;
}

static bool is_declaration(const struct token *first)
{
    const struct token *keyword = scope_skip_visibility(scope_skip_attributes(first));
    return token_is(keyword, "use") || tokens_match(keyword, "extern crate") ||
           (token_is(keyword, "mod") && token_is(keyword + 2, ";"));
}

/*
 * The token to go before. In test code that is what follows the imports. Elsewhere it is the first
 * test or module of tests, since clippy wants nothing after that, or else the end.
 */
static const struct token *find_place(const struct home *home)
{
    const struct token *at = item_opening(home->module) + 1, *end = home->module->body->partner;
    while (at < end && is_declaration(at))
        at = token_statement_end(at) + 1;
    for (; at < end && !home->module->only_in_tests; at = token_next(at)) {
        VEC_EACH (item, home->crate->items) {
            if ((*item)->first == at && (*item)->only_in_tests && !is_declaration(at) &&
                ((*item)->is_test || (*item)->kind == ITEM_MODULE))
                return at;
        }
    }
    return at < end ? at : end;
}

/* ---- Writing the text ---- */

/* A crate that is no_std in some builds has to ask for std, unless the module shows that it has. */
static bool may_lack_std(const struct home *home)
{
    const struct item *root = home->crate->root;
    const struct token *last = item_opening(root);
    return tokens_find(root->body, last, "no_std") &&
           !tokens_find(root->body, last, "not ( test ) , no_std") &&
           !scope_has_statement(home->module, "use std") &&
           !scope_has_statement(home->module, "extern crate std ;");
}

static const char *attributes_for(struct arena *arena, const struct home *home, const char *code)
{
    const struct {
        bool is_due;
        const char *lint;
    } allowances[] = {
        {home->may_be_unused, "dead_code"},
        {strstr(code, "unsafe") && crate_mentions(home->crate, "unsafe_code"), "unsafe_code"},
        {crate_mentions(home->crate, "unused_qualifications"), "unused_qualifications"},
        {crate_mentions(home->crate, "disallowed_methods") && strstr(code, "fn "),
         "clippy::disallowed_methods"},
        {strstr(code, "unwrap") && crate_mentions(home->crate, "unwrap_used"),
         "clippy::unwrap_used"},
        {crate_mentions(home->crate, "disallowed_types"), "clippy::disallowed_types"}};
    const char *text = home->module->only_in_tests ? "" : "#[cfg(test)]\n";
    for (size_t i = 0; i < COUNT_OF(allowances); i++) {
        if (allowances[i].is_due)
            text = arena_format(arena, "%s#[allow(%s)]\n", text, allowances[i].lint);
    }
    return text;
}

static const char *replace(struct arena *arena, const char *text, char mark, const char *with)
{
    const char *done = "";
    for (const char *at; (at = strchr(text, mark)); text = at + 1)
        done = arena_format(arena, "%s%.*s%s", done, (int)(at - text), text, with);
    return arena_format(arena, "%s%s", done, text);
}

static const char *lay_out(struct arena *arena, const struct home *home, const char *lines)
{
    const char *text = "";
    for (size_t length; *lines; lines += length + (lines[length] == '\n')) {
        length = strcspn(lines, "\n");
        const char *line = arena_format(arena, "%.*s", (int)length, lines);
        line = replace(arena, line, '\t', home->indent_step);
        const char *indent =
            arena_format(arena, "%s%.*s", home->indent, (int)strspn(line, " \t"), line);
        bool is_long = strlen(home->indent) + strlen(line) > home->crate->line_width;
        line = replace(arena, line, '\v',
                       is_long ? arena_format(arena, "\n%s%s", indent, home->indent_step) : " ");
        text = arena_format(arena, "%s%s%s\n", text, length ? home->indent : "", line);
    }
    return text;
}

static void insert(struct arena *arena, const struct home *home, const char *lines)
{
    source_add_before(arena, home->file, find_place(home), lay_out(arena, home, lines));
}

static void note(struct additions *additions, const struct home *home, const char *name)
{
    const char *outer = home->module->path;
    struct item item = {
        .name = name,
        .path = arena_format(additions->arena, "%s%s%s", outer, *outer ? "::" : "", name),
        .parent = home->module,
        .file = home->file,
        .only_in_tests = true};
    VEC_PUSH(additions->added,
             (struct added_item){home->crate, arena_copy(additions->arena, &item, 1, sizeof item),
                                 NULL});
}

static const char *provide_std(struct additions *additions, const struct home *home)
{
    static const char alias[] = "test_std", statement[] = "extern crate std as test_std ;";
    const struct token *body = home->module->body;
    if (!may_lack_std(home))
        return home->crate->edition < 2018 ? "::std" : "std";
    if (!find_in(additions, home->crate, home->module, alias) &&
        !tokens_find(body, body->partner, statement)) {
        note(additions, home, alias);
        insert(additions->arena, home,
               home->module->only_in_tests ? "extern crate std as test_std;"
                                           : "#[cfg(test)]\nextern crate std as test_std;");
    }
    return alias;
}

static void add_at(struct additions *additions, struct home home, const struct addition *addition)
{
    struct arena *arena = additions->arena;
    if (find_in(additions, home.crate, home.module, addition->name))
        return;
    note(additions, &home, addition->name);
    const char *code = replace(arena, addition->code, '@', provide_std(additions, &home));
    code = replace(arena, code, '\f', home.module->only_in_tests ? "" : "#[cfg(test)]\n");
    if (workspace_holds(additions->workspace, home.file))
        insert(arena, &home,
               arena_format(arena, "/// %s\n%s%s", addition->comment,
                            attributes_for(arena, &home, code), code));
}

static const struct item *module_around(const struct additions *additions, const item_list *users)
{
    const struct item *module = users->items[0];
    while (module->parent && !can_be_home(additions->workspace, module, users))
        module = module->parent;
    return module;
}

void additions_provide(struct additions *additions, const struct crate *crate,
                       const struct addition *addition, const item_list *users)
{
    item_list lacking = {0};
    bool is_shared = false;
    VEC_EACH (user, *users) {
        if (!additions_find(additions, crate, addition->name, *user))
            VEC_PUSH(lacking, *user);
        if (!additions_is_shared(additions, crate, *user))
            continue;
        /* Only a path from the root means the same wherever the file is compiled. */
        is_shared = true;
        VEC_EACH (other, additions->workspace->crates) {
            if (other != crate && compiles(additions->workspace, other, crate, (*user)->file))
                add_at(additions, home_in(additions, other, other->root, users), addition);
        }
    }
    if (lacking.count) {
        const struct item *module = is_shared ? crate->root : module_around(additions, &lacking);
        add_at(additions, home_in(additions, crate, module, &lacking), addition);
    }
    VEC_FREE(lacking);
}

bool additions_is_plain(const struct additions *additions, const struct crate *crate,
                        const struct addition *addition, const item_list *users)
{
    VEC_EACH (user, *users) {
        if (additions_is_shared(additions, crate, *user))
            return false;
    }
    struct home home = home_in(additions, crate, module_around(additions, users), users);
    return crate->edition >= 2018 && !crate_mentions(crate, "no_std") &&
           !strstr(attributes_for(additions->arena, &home, addition->code), "allow");
}

/* ---- Imports ---- */

const char *additions_path_to(const struct additions *additions, const struct crate *crate,
                              const struct item *item, const struct item *user)
{
    VEC_EACH (added, additions->added) {
        if (added->imported == item && added->item->parent == user->parent)
            return item->name;
    }
    return scope_path_to(additions->arena, crate, item, user);
}

void additions_import(struct additions *additions, const struct crate *crate,
                      const struct item *item, const item_list *users)
{
    VEC_EACH (user, *users) {
        const struct item *module = (*user)->parent;
        const char *path = additions_path_to(additions, crate, item, *user);
        size_t neighbours = 0;
        VEC_EACH (other, *users)
            neighbours += (*other)->parent == module;
        if (neighbours < FEWEST_IMPORTERS || strlen(path) <= LONGEST_REPEATED_PATH ||
            module->kind != ITEM_MODULE || !module->only_in_tests || (*user)->macro ||
            !is_always_built_with(*user, module) || find_in(additions, crate, module, item->name) ||
            tokens_find(module->body, module->body->partner, item->name))
            continue;
        struct home home = home_in(additions, crate, module, users);
        note(additions, &home, item->name);
        VEC_LAST(additions->added).imported = item;
        insert(additions->arena, &home, arena_format(additions->arena, "use %s;", path));
    }
}
