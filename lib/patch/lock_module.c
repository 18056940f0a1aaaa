#include "patch/lock_module.h"

#include <string.h>

/* What a line's presence depends on, besides enum module_feature. */
enum {
    LIST = 1 << 4,
    RESTORES = 1 << 5, /* a list or the folder */
    USES_ENV = 1 << 6,
    EDITION_2024 = 1 << 7,
    NO_STD = 1 << 8, /* with some features, at least */
    CLIPPY_DISALLOWS = 1 << 9,
};

/*
 * The text is as rustfmt leaves it at any width from 80 up; a tab stands for one step of indent.
 * Guards are returned inside a Result or a tuple, which clippy lets a test hold across an await.
 */
static const struct {
    unsigned with;
    unsigned without;
    const char *text; /* NULL: the list's entries */
} pieces[] = {
    {0, 0,
     "/// Keeps apart the tests that share the process's environment. Each takes\n"
     "/// the lock in its first line, before any other. Poisoning is ignored.\n"
     "#[cfg(test)]\n"
     "#[allow(dead_code)]\n"},
    {CLIPPY_DISALLOWS, 0, "#[allow(clippy::disallowed_methods, clippy::disallowed_types)]\n"},
    {0, 0, "mod " LOCK_MODULE_NAME " {\n"},
    {NO_STD, 0, "\textern crate std;\n\n"},
    {USES_ENV, 0, "\tuse std::env;\n"},
    {MODULE_VARIABLE, 0, "\tuse std::ffi::OsString;\n"},
    {MODULE_FOLDER, 0, "\tuse std::path::PathBuf;\n"},
    {MODULE_NESTING, 0, "\tuse std::rc::Rc;\n"},
    {0, 0,
     "\tuse std::sync::RwLock;\n"
     "\n"
     "\tstatic ENV_LOCK: RwLock<()> = RwLock::new(());\n"
     "\n"},
    {LIST, 0,
     "\t/// Put back when a test that called `write` ends.\n"
     "\t#[rustfmt::skip]\n"},
    {LIST, 0, NULL},
    {0, 0,
     "\t/// For a test that only reads the environment.\n"
     "\tpub(crate) fn read() -> impl Sized {\n"},
    {0, MODULE_NESTING, "\t\tENV_LOCK.read()\n"},
    {MODULE_NESTING, 0, "\t\tunless_nested(|| ENV_LOCK.read())\n"},
    {0, 0,
     "\t}\n"
     "\n"
     "\t/// For a test that changes it.\n"
     "\tpub(crate) fn write() -> impl Sized {\n"},
    {MODULE_NESTING, 0,
     "\t\tunless_nested(lock_for_writing)\n"
     "\t}\n"
     "\n"
     "\t/// A test that another test calls leaves the locking to its caller.\n"
     "\tfn unless_nested<T>(lock: fn() -> T) -> (Option<T>, Rc<()>) {\n"
     "\t\tthread_local!(static CALLERS: Rc<()> = Rc::new(()));\n"
     "\t\tlet caller = CALLERS.with(Rc::clone);\n"
     "\t\t((Rc::strong_count(&caller) == 2).then(lock), caller)\n"
     "\t}\n"
     "\n"
     "\tfn lock_for_writing() -> impl Sized {\n"},
    {0, RESTORES | MODULE_UMASK, "\t\tENV_LOCK.write()\n"},
    {RESTORES, MODULE_UMASK, "\t\tlet held = ENV_LOCK.write();\n"},
    {MODULE_UMASK, 0,
     "\t\tlet held = ENV_LOCK.write();\n"
     "\t\t#[cfg(unix)]\n"
     "\t\tlet held = (umask::save(), held);\n"},
    {LIST | MODULE_FOLDER, 0, "\t\t(VARIABLES.map(save), Folder(env::current_dir().ok()), held)\n"},
    {LIST, MODULE_FOLDER, "\t\t(VARIABLES.map(save), held)\n"},
    {MODULE_FOLDER, LIST, "\t\t(Folder(env::current_dir().ok()), held)\n"},
    {MODULE_UMASK, RESTORES, "\t\t(held,)\n"},
    {0, 0, "\t}\n"},
    {MODULE_VARIABLE, 0,
     "\n"
     "\t/// Puts the variable back when the result is dropped.\n"
     "\tpub(crate) fn save(name: &'static str) -> impl Sized {\n"
     "\t\tVariable(name, env::var_os(name))\n"
     "\t}\n"
     "\n"
     "\tstruct Variable(&'static str, Option<OsString>);\n"
     "\n"
     "\timpl Drop for Variable {\n"},
    {MODULE_VARIABLE | EDITION_2024, 0, "\t\t#[allow(unsafe_code)]\n"},
    {MODULE_VARIABLE, 0,
     "\t\tfn drop(&mut self) {\n"
     "\t\t\tmatch &self.1 {\n"
     "\t\t\t\told if *old == env::var_os(self.0) => {}\n"},
    {MODULE_VARIABLE, EDITION_2024,
     "\t\t\t\tSome(old) => env::set_var(self.0, old),\n"
     "\t\t\t\tNone => env::remove_var(self.0),\n"},
    {MODULE_VARIABLE | EDITION_2024, 0,
     "\t\t\t\t// SAFETY: the lock that the test changed it under is still held.\n"
     "\t\t\t\tSome(old) => unsafe { env::set_var(self.0, old) },\n"
     "\t\t\t\t// SAFETY: as above.\n"
     "\t\t\t\tNone => unsafe { env::remove_var(self.0) },\n"},
    {MODULE_VARIABLE, 0,
     "\t\t\t}\n"
     "\t\t}\n"
     "\t}\n"},
    {MODULE_FOLDER, 0,
     "\n"
     "\tstruct Folder(Option<PathBuf>);\n"
     "\n"
     "\timpl Drop for Folder {\n"
     "\t\tfn drop(&mut self) {\n"
     "\t\t\tif self.0 != env::current_dir().ok() {\n"
     "\t\t\t\tlet _ = self.0.as_ref().map(env::set_current_dir);\n"
     "\t\t\t}\n"
     "\t\t}\n"
     "\t}\n"},
    {MODULE_UMASK, 0,
     "\n"
     "\t#[cfg(unix)]\n"
     "\t#[allow(unsafe_code, clashing_extern_declarations)]\n"
     "\tmod umask {\n"
     "\t\t#[cfg(target_os = \"linux\")]\n"
     "\t\ttype Mode = u32;\n"
     "\t\t#[cfg(not(target_os = \"linux\"))]\n"
     "\t\ttype Mode = u16;\n"
     "\n"},
    {MODULE_UMASK, EDITION_2024, "\t\textern \"C\" {\n"},
    {MODULE_UMASK | EDITION_2024, 0, "\t\tunsafe extern \"C\" {\n"},
    {MODULE_UMASK, 0,
     "\t\t\tfn umask(mask: Mode) -> Mode;\n"
     "\t\t}\n"
     "\n"
     "\t\tfn swap(mask: Mode) -> Mode {\n"
     "\t\t\t// SAFETY: umask takes any number and cannot fail.\n"
     "\t\t\tunsafe { umask(mask) }\n"
     "\t\t}\n"
     "\n"
     "\t\tstruct Saved(Mode);\n"
     "\n"
     "\t\t/// The mask can only be read by setting it.\n"
     "\t\tpub(super) fn save() -> impl Sized {\n"
     "\t\t\tlet old = swap(0o022);\n"
     "\t\t\tswap(old);\n"
     "\t\t\tSaved(old)\n"
     "\t\t}\n"
     "\n"
     "\t\timpl Drop for Saved {\n"
     "\t\t\tfn drop(&mut self) {\n"
     "\t\t\t\tswap(self.0);\n"
     "\t\t\t}\n"
     "\t\t}\n"
     "\t}\n"},
    {0, 0, "}"},
};

const char *lock_module_literal(struct arena *arena, const char *name)
{
    char *literal = arena_allocate(arena, 2 * strlen(name) + sizeof "\"\"", 1), *to = literal;
    *to++ = '"';
    for (; *name; name++) {
        if (*name < ' ' || *name > '~')
            return NULL;
        if (*name == '"' || *name == '\\')
            *to++ = '\\';
        *to++ = *name;
    }
    *to = '"';
    return literal;
}

static int compare_literals(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *list_text(struct arena *arena, struct lock_module *module)
{
    const char *entries = "";
    size_t count = 0;
    VEC_SORT(module->variables, compare_literals);
    VEC_EACH (literal, module->variables) {
        if (count && strcmp(*literal, literal[-1]) == 0)
            continue;
        entries = arena_format(arena, "%s\t\t%s,\n", entries, *literal);
        count++;
    }
    return arena_format(arena, "\tconst VARIABLES: [&str; %zu] = [\n%s\t];\n\n", count, entries);
}

static unsigned conditions_of(const struct crate *crate, const struct lock_module *module)
{
    const struct item *root = crate->root;
    unsigned met = module->features | (module->variables.count ? LIST | MODULE_VARIABLE : 0);
    return met | (met & (LIST | MODULE_FOLDER) ? RESTORES : 0) |
           (met & (MODULE_VARIABLE | MODULE_FOLDER) ? USES_ENV : 0) |
           (crate->edition >= 2024 ? EDITION_2024 : 0) |
           (crate->clippy_disallows ? CLIPPY_DISALLOWS : 0) |
           (tokens_find(root->body, item_opening(root), "no_std") ? NO_STD : 0);
}

static const char *module_text(struct arena *arena, const struct crate *crate,
                               struct lock_module *module)
{
    unsigned met = conditions_of(crate, module);
    VEC(char) text = {0};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (pieces[i].with & ~met || pieces[i].without & met)
            continue;
        for (const char *at = pieces[i].text ? pieces[i].text : list_text(arena, module); *at;
             at++) {
            for (const char *step = module->indent_step; *at == '\t' && *step; step++)
                VEC_PUSH(text, *step);
            if (*at != '\t')
                VEC_PUSH(text, *at);
        }
    }
    const char *whole = arena_format(arena, "%.*s", (int)text.count, text.items);
    VEC_FREE(text);
    return whole;
}

const struct item *lock_module_find(const struct crate *crate)
{
    VEC_EACH (item, crate->items) {
        if ((*item)->kind == ITEM_MODULE && strcmp((*item)->path, LOCK_MODULE_NAME) == 0)
            return *item;
    }
    return NULL;
}

static bool imports_all_of(const struct item *module, const char *glob)
{
    for (const struct token *at = module->body + 1; at < module->body->partner;
         at = token_next(at)) {
        if (tokens_match(at, glob) && !token_is(at - 1, "]"))
            return true;
    }
    return false;
}

const char *lock_module_path(const struct crate *crate, const struct item *function)
{
    const struct item *root = crate->root, *module = function->parent;
    bool is_linted =
        crate->lints_paths || tokens_find(root->body, item_opening(root), "unused_qualifications");
    while (module != root && imports_all_of(module, "use super : : * ;"))
        module = module->parent;
    return is_linted && (module == root || imports_all_of(module, "use crate : : * ;"))
               ? LOCK_MODULE_NAME
               : "crate::" LOCK_MODULE_NAME;
}

static struct lock_module read_module(struct arena *arena, const struct item *item)
{
    const struct token *from = item->body, *to = from->partner;
    struct lock_module module = {
        .features = (tokens_find(from, to, "struct Variable") ? MODULE_VARIABLE : 0) |
                    (tokens_find(from, to, "struct Folder") ? MODULE_FOLDER : 0) |
                    (tokens_find(from, to, "mod umask") ? MODULE_UMASK : 0) |
                    (tokens_find(from, to, "fn unless_nested") ? MODULE_NESTING : 0),
        .indent_step = item_indent_step(arena, item)};
    const struct token *at = tokens_find(from, to, "const VARIABLES");
    for (const struct token *end = at ? token_statement_end(at) : NULL; at && at < end; at++) {
        if (at->kind == TOKEN_STRING)
            VEC_PUSH(module.variables, tokens_text(arena, at, at));
    }
    return module;
}

/* The module without its comment, which lies before its first token. */
static const char *code_of(const char *text)
{
    return strchr(text, '#');
}

static bool is_as_written(const struct item *item, const char *code)
{
    for (const char *at = item->first->text; at <= item->last->text; at++) {
        if (*at != '\r' && *at != *code++)
            return false;
    }
    return !*code;
}

static void widen(struct arena *arena, const struct crate *crate, const struct item *item,
                  const struct lock_module *wanted)
{
    if (item->body->kind != TOKEN_OPEN)
        return;
    struct lock_module module = read_module(arena, item);
    if (is_as_written(item, code_of(module_text(arena, crate, &module)))) {
        module.features |= wanted->features;
        VEC_EACH (literal, wanted->variables)
            VEC_PUSH(module.variables, *literal);
        source_edit(item->file, item->first->text,
                    (size_t)(item->last->text + 1 - item->first->text),
                    code_of(module_text(arena, crate, &module)));
    }
    VEC_FREE(module.variables);
}

bool lock_module_can_nest(struct arena *arena, const struct crate *crate)
{
    const struct item *item = lock_module_find(crate);
    if (!item)
        return true;
    struct lock_module module = read_module(arena, item);
    bool can = module.features & MODULE_NESTING ||
               (item->body->kind == TOKEN_OPEN &&
                is_as_written(item, code_of(module_text(arena, crate, &module))));
    VEC_FREE(module.variables);
    return can;
}

void lock_module_add(struct arena *arena, const struct crate *crate, struct lock_module *module)
{
    const struct item *earlier = lock_module_find(crate);
    if (earlier) {
        widen(arena, crate, earlier, module);
        return;
    }
    struct source_file *file = crate->root->file;
    const char *end = file->text + strlen(file->text);
    source_edit(file, end, 0,
                arena_format(arena, "%s\n%s\n", end[-1] == '\n' ? "" : "\n",
                             module_text(arena, crate, module)));
}
