#include "patch/own_lock.h"

#include <string.h>

#include "patch/hangs.h"
#include "patch/lock_module.h"
#include "patch/reach.h"
#include "patch/set_up.h"

/* A file that two crates compile has a function in each, with one body. */
static bool writes_anywhere(const group_list *groups, const struct token *body)
{
    VEC_EACH (group, *groups) {
        VEC_EACH (member, (*group)->members) {
            if (member->function->body == body && member->writes)
                return true;
        }
    }
    return false;
}

static const struct token *find_call(const struct item *function, const char *call)
{
    return tokens_find(function->body, function->last, call);
}

static void take_lock(const struct group *group, const struct item *function, bool writes)
{
    const struct token *reads = find_call(function, LOCK_MODULE_NAME " : : read");
    if (reads && writes)
        source_edit(function->file, reads[3].text, reads[3].length, "write");
    else if (!reads && !find_call(function, LOCK_MODULE_NAME " : : write"))
        item_add_first(group->arena, function,
                       arena_format(group->arena, "let _env_lock = %s::%s();",
                                    lock_module_path(group->crate, function),
                                    writes ? "write" : "read"));
}

/* What a Once sets is saved after the test's call of it, so that the set-up is what comes back. */
static bool save_after_set_up(struct arena *arena, const struct need *need,
                              const struct item *function)
{
    const char *literal = lock_module_literal(arena, need->resource);
    const struct token *call = set_up_find_call(need->crate, &need->set_up, function),
                       *start = function->body + 1;
    while (token_statement_end(start) < call)
        start = token_statement_end(start) + 1;
    const struct token *end = token_statement_end(start);
    if (!literal || is_kernel_resource(need->resource) || end >= function->last - 1 ||
        find_call(function, arena_format(arena, "save ( %s )", literal)))
        return false;
    const char *saving = arena_format(arena, "let _env_saved = %s::save(%s);",
                                      lock_module_path(need->crate, function), literal);
    source_add_after(arena, function->file, end, start, saving);
    return true;
}

static bool has_set_up(const struct group *group, const char *resource)
{
    VEC_EACH (need, group->needs) {
        if ((*need)->kind != RACE_MEMORY && (*need)->set_up.count &&
            strcmp((*need)->resource, resource) == 0)
            return true;
    }
    return false;
}

static void ask_for_restoring(const struct group *group, const struct need *need,
                              struct lock_module *module)
{
    const char *literal = lock_module_literal(group->arena, need->resource);
    if (!need->put_back || has_set_up(group, need->resource))
        return;
    if (strcmp(need->resource, RESOURCE_FOLDER) == 0)
        module->features |= MODULE_FOLDER;
    else if (strcmp(need->resource, RESOURCE_UMASK) == 0)
        module->features |= MODULE_UMASK;
    else if (literal)
        VEC_PUSH(module->variables, literal);
}

static void edit_group(const group_list *groups, const struct group *group,
                       struct lock_module *module)
{
    VEC_EACH (member, group->members)
        take_lock(group, member->function, writes_anywhere(groups, member->function->body));
    module->features |= hangs_by_nesting(group) ? MODULE_NESTING : 0;
    VEC_EACH (need, group->needs) {
        ask_for_restoring(group, *need, module);
        VEC_EACH (part, (*need)->parts) {
            VEC_EACH (function, part->functions) {
                if ((*need)->kind != RACE_MEMORY && (*need)->set_up.count && part->overrides &&
                    !(*need)->keeps_leftover && save_after_set_up(group->arena, *need, *function))
                    module->features |= MODULE_VARIABLE;
            }
        }
    }
}

static bool takes_in_body(const group_list *groups, const struct reach *lock)
{
    VEC_EACH (group, *groups) {
        VEC_EACH (member, (*group)->members) {
            if (reach_holds(lock, member->function) && !reach_by_fixture(lock, member->function))
                return true;
        }
    }
    return false;
}

static bool is_marked_serial(const group_list *groups)
{
    VEC_EACH (group, *groups) {
        VEC_EACH (member, (*group)->members) {
            for (const struct item *item = member->function; item; item = item->parent) {
                if (item_has_serial_mark(item))
                    return true;
            }
        }
    }
    return false;
}

const char *own_lock_obstacle(const group_list *groups, const struct group *group)
{
    if (is_marked_serial(groups) && hangs_by_serial_helper(group))
        return "one test gets serial_test's lock from its attribute and another from a helper, so "
               "a second lock could deadlock them";
    bool crosses = false;
    VEC_EACH (item, group->crate->items) {
        if (crosses || !item_is_test_lock(*item))
            continue;
        struct reach lock = reach_find(group->crate, *item);
        VEC_EACH (member, group->members)
            crosses |= reach_by_fixture(&lock, member->function) && takes_in_body(groups, &lock);
        VEC_FREE(lock.items);
    }
    return crosses ? "one test gets the suite's lock from a fixture and another takes it in its "
                     "body, so a second lock could deadlock them"
                   : NULL;
}

static bool compiles(struct workspace *workspace, struct crate *crate, const struct crate *sibling,
                     const struct source_file *file)
{
    return crate->package == sibling->package && crate_read(crate, &workspace->sources) &&
           crate_has_file(crate, file);
}

bool own_lock_file_is_shared(struct workspace *workspace, const struct crate *crate,
                             const struct source_file *file)
{
    VEC_EACH (other, workspace->crates) {
        if (other != crate && compiles(workspace, other, crate, file))
            return true;
    }
    return false;
}

/* A member of GROUP that CRATE compiles, or NULL. */
static const struct item *member_in(struct workspace *workspace, struct crate *crate,
                                    const struct group *group)
{
    VEC_EACH (member, group->members) {
        if (compiles(workspace, crate, group->crate, member->function->file))
            return member->function;
    }
    return NULL;
}

void own_lock_add(const group_list *groups, struct workspace *workspace, struct arena *arena)
{
    VEC_EACH (crate, workspace->crates) {
        struct lock_module module = {0};
        VEC_EACH (group, *groups) {
            const struct item *function = member_in(workspace, crate, *group);
            if (function) {
                module.indent_step = item_indent_step(arena, function);
                edit_group(groups, *group, &module);
            }
        }
        if (module.indent_step && workspace_holds(workspace, crate->root->file))
            lock_module_add(arena, crate, &module);
        VEC_FREE(module.variables);
    }
}
