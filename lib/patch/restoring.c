#include "patch/restoring.h"

#include <string.h>

#include "patch/set_up.h"

enum {
    RUST_ARRAY_WIDTH = 60 /* rustfmt's default */
};

enum helper {
    HELPER_VARIABLE,
    HELPER_FOLDER,
    HELPER_UMASK,
    HELPER_COUNT
};

#define VARIABLE_HELPER(ARMS)                                                                      \
    "fn restore_var_on_drop(name: &'static str) -> impl Sized {\n"                                 \
    "\tstruct Saved(&'static str, Option<@::ffi::OsString>);\n"                                    \
    "\timpl Drop for Saved {\n"                                                                    \
    "\t\tfn drop(&mut self) {\n"                                                                   \
    "\t\t\tmatch &self.1 {\n" ARMS "\t\t\t}\n"                                                     \
    "\t\t}\n"                                                                                      \
    "\t}\n"                                                                                        \
    "\tSaved(name, @::env::var_os(name))\n"                                                        \
    "}"

/* mode_t has 32 bits on Linux and 16 elsewhere. */
#define UMASK_HELPER(UNSAFE)                                                                       \
    "#[cfg(unix)]\n"                                                                               \
    "#[allow(clashing_extern_declarations)]\n"                                                     \
    "fn restore_umask_on_drop() -> impl Sized {\n"                                                 \
    "\t#[cfg(target_os = \"linux\")]\n"                                                            \
    "\ttype Mode = u32;\n"                                                                         \
    "\t#[cfg(not(target_os = \"linux\"))]\n"                                                       \
    "\ttype Mode = u16;\n"                                                                         \
    "\t" UNSAFE "extern \"C\" {\n"                                                                 \
    "\t\tfn umask(mask: Mode) -> Mode;\n"                                                          \
    "\t}\n"                                                                                        \
    "\tstruct Saved(Mode);\n"                                                                      \
    "\timpl Drop for Saved {\n"                                                                    \
    "\t\tfn drop(&mut self) {\n"                                                                   \
    "\t\t\t// SAFETY: umask takes any number and cannot fail.\n"                                   \
    "\t\t\tunsafe { umask(self.0) };\n"                                                            \
    "\t\t}\n"                                                                                      \
    "\t}\n"                                                                                        \
    "\t// SAFETY: as above. The mask can only be read by setting it.\n"                            \
    "\tlet old = unsafe { umask(0o022) };\n"                                                       \
    "\tdrop(Saved(old));\n"                                                                        \
    "\tSaved(old)\n"                                                                               \
    "}"

static const struct {
    const char *name;
    const char *comment;
    const char *code;
    const char *code_from_2024; /* NULL if it is the same */
} helpers[] = {
    [HELPER_VARIABLE] = {"restore_var_on_drop",
                         "Puts the variable back as it is now when the result is dropped.",
                         VARIABLE_HELPER("\t\t\t\tSome(old) => @::env::set_var(self.0, old),\n"
                                         "\t\t\t\tNone => @::env::remove_var(self.0),\n"),
                         VARIABLE_HELPER(
                             "\t\t\t\t// SAFETY: the test still holds its lock.\n"
                             "\t\t\t\tSome(old) => unsafe { @::env::set_var(self.0, old) },\n"
                             "\t\t\t\t// SAFETY: as above.\n"
                             "\t\t\t\tNone => unsafe { @::env::remove_var(self.0) },\n")},
    [HELPER_FOLDER] = {"restore_cwd_on_drop",
                       "Returns to the present folder when the result is dropped.",
                       "fn restore_cwd_on_drop() -> impl Sized {\n"
                       "\tstruct Saved(Option<@::path::PathBuf>);\n"
                       "\timpl Drop for Saved {\n"
                       "\t\tfn drop(&mut self) {\n"
                       "\t\t\tlet _ = self.0.as_ref().map(@::env::set_current_dir);\n"
                       "\t\t}\n"
                       "\t}\n"
                       "\tSaved(@::env::current_dir().ok())\n"
                       "}",
                       NULL},
    [HELPER_UMASK] = {"restore_umask_on_drop",
                      "Puts the umask back as it is now when the result is dropped.",
                      UMASK_HELPER(""), UMASK_HELPER("unsafe ")},
};

bool restoring_is_own_function(const char *function)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        if (strstr(function, helpers[i].name))
            return true;
    }
    return false;
}

static enum helper helper_for(const char *resource)
{
    if (!is_kernel_resource(resource))
        return HELPER_VARIABLE;
    return strcmp(resource, RESOURCE_FOLDER) == 0 ? HELPER_FOLDER : HELPER_UMASK;
}

/* The need that knows of a Once which sets RESOURCE, or NULL. */
static const struct need *find_set_up(const struct group *group, const char *resource)
{
    VEC_EACH (need, group->needs) {
        if ((*need)->kind != RACE_MEMORY && (*need)->set_up.count &&
            strcmp((*need)->resource, resource) == 0)
            return *need;
    }
    return NULL;
}

/* The end of the statement in which FUNCTION calls NEED's set-up; NULL if nothing follows it. */
static const struct token *end_of_set_up(const struct need *need, const struct item *function)
{
    const struct token *call = set_up_find_call(need->crate, &need->set_up, function),
                       *end = token_statement_end(function->body + 1);
    while (end < call)
        end = token_statement_end(end + 1);
    return end < function->last - 1 ? end : NULL;
}

static bool is_left_by(const struct need *need, const struct item *function)
{
    VEC_EACH (part, need->parts) {
        if (part->leaves && items_have(&part->functions, function))
            return true;
    }
    return false;
}

bool restoring_concerns(const struct group *group, const struct need *need,
                        const struct item *function)
{
    if (need->kind == RACE_MEMORY || !is_left_by(need, function) ||
        !rust_string_literal(group->arena, need->resource))
        return false;
    if (need->set_up.count)
        return !need->keeps_leftover && !is_kernel_resource(need->resource) &&
               end_of_set_up(need, function);
    return need->put_back && !find_set_up(group, need->resource);
}

/* The resources that FUNCTION has to put back through HELPER, sorted. */
static struct texts due_resources(const struct group *group, const struct item *function,
                                  enum helper helper)
{
    text_list resources = {0};
    VEC_EACH (need, group->needs) {
        if (helper_for((*need)->resource) == helper && restoring_concerns(group, *need, function))
            VEC_PUSH(resources, (*need)->resource);
    }
    return describe_texts(group->arena, &resources);
}

bool restoring_is_due(const struct group *group, const struct group_member *member)
{
    VEC_EACH (need, group->needs) {
        if (restoring_concerns(group, *need, member->function))
            return true;
    }
    return false;
}

bool restoring_may_undo(const struct group *group, const struct group_member *member,
                        const char *resource)
{
    bool is_lasting = false, is_put_back = false;
    VEC_EACH (part, member->parts)
        is_lasting |=
            texts_have(&(struct texts){(*part)->lasting.items, (*part)->lasting.count}, resource);
    VEC_EACH (need, group->needs)
        is_put_back |= (*need)->put_back && strcmp((*need)->resource, resource) == 0;
    return (!is_lasting || is_put_back) && !find_set_up(group, resource);
}

/* AFTER is NULL for the start of the test. */
static void add_guard(const struct group *group, const struct group_member *member,
                      const struct token *after, const char *guard)
{
    const struct item *function = member->function;
    const char *statement = arena_format(group->arena, "let _env_saved = %s;", guard);
    if (member->locked_at && (!after || after < member->locked_at))
        after = token_statement_end(member->locked_at);
    if (after)
        source_add_after(group->arena, function->file, after, function->body + 1, statement);
    else
        item_add_first(group->arena, function, statement);
}

static void guard_variables(const struct group *group, const struct group_member *member,
                            const char *path)
{
    struct arena *arena = group->arena;
    const struct item *function = member->function;
    struct texts names = due_resources(group, function, HELPER_VARIABLE);
    size_t taken = strlen(source_indent(arena, function->file, function->body[1].text)) +
                   strlen("let _env_saved = [].map();") + strlen(path);
    for (size_t i = 0; i < names.count;) {
        const struct need *set_up = find_set_up(group, names.items[i]);
        const char *list = rust_string_literal(arena, names.items[i]);
        size_t first = i++;
        for (; !set_up && i < names.count && !find_set_up(group, names.items[i]); i++) {
            const char *longer =
                arena_format(arena, "%s, %s", list, rust_string_literal(arena, names.items[i]));
            if (strlen(longer) > RUST_ARRAY_WIDTH - strlen("[]") ||
                taken + strlen(longer) > group->crate->line_width)
                break;
            list = longer;
        }
        /* What a Once sets is saved after the call of it, so that the set-up is what comes back. */
        add_guard(group, member, set_up ? end_of_set_up(set_up, function) : NULL,
                  i - first == 1 ? arena_format(arena, "%s(%s)", path, list)
                                 : arena_format(arena, "[%s].map(%s)", list, path));
    }
}

static void provide(const group_list *groups, const struct group *first, enum helper helper)
{
    item_list users = {0};
    VEC_EACH (group, *groups) {
        VEC_EACH (member, (*group)->members) {
            if ((*group)->crate == first->crate &&
                due_resources(*group, member->function, helper).count)
                VEC_PUSH(users, member->function);
        }
    }
    const char *newer = first->crate->edition >= 2024 ? helpers[helper].code_from_2024 : NULL;
    struct addition addition = {helpers[helper].name, helpers[helper].comment,
                                newer ? newer : helpers[helper].code};
    additions_provide(first->additions, first->crate, &addition, &users);
    VEC_FREE(users);
}

static void guard_group(const group_list *groups, const struct group *group, enum helper helper)
{
    const char *name = helpers[helper].name;
    VEC_EACH (member, group->members) {
        if (!due_resources(group, member->function, helper).count)
            continue;
        if (!additions_find(group->additions, group->crate, name, member->function))
            provide(groups, group, helper);
        const char *path = additions_path(group->additions, group->crate, name, member->function);
        if (helper == HELPER_VARIABLE)
            guard_variables(group, member, path);
        else
            add_guard(group, member, NULL, arena_format(group->arena, "%s()", path));
    }
}

void restoring_add(const group_list *groups)
{
    VEC_EACH (group, *groups) {
        for (enum helper helper = 0; helper < HELPER_COUNT; helper++)
            guard_group(groups, *group, helper);
    }
}
