#include "patch/own_lock.h"

#include "patch/declared.h"
#include "patch/hangs.h"
#include "patch/restoring.h"

enum {
    MOST_NAMED_RESOURCES = 2,
    LONGEST_NAME = 32
};

static const char *comment_on(const struct group *group)
{
    struct arena *arena = group->arena;
    text_list names = {0};
    bool has_names = true;
    VEC_EACH (need, group->needs) {
        const char *resource = (*need)->resource;
        has_names &= (*need)->kind != RACE_MEMORY && rust_string_literal(arena, resource);
        VEC_PUSH(names, is_kernel_resource(resource) ? texts_resource(resource)
                                                     : arena_format(arena, "`%s`", resource));
    }
    struct texts resources = describe_texts(arena, &names);
    const char *used = resources.count == 1 ? resources.items[0]
                                            : arena_format(arena, "%s or %s", resources.items[0],
                                                           resources.items[1]);
    if (has_names && resources.count > MOST_NAMED_RESOURCES)
        return arena_format(arena, "Held by every test that uses %s or a related variable.",
                            resources.items[0]);
    return arena_format(arena, "Held by every test that reads or changes %s.",
                        has_names ? used : "the environment");
}

/* Only the one lock of a crate's tests is for the environment as a whole. */
static const char *name_for(const struct group *group)
{
    const char *resource = group->needs.items[0]->resource;
    bool is_general = group->suite->groups_without_lock <= 1 && !is_kernel_resource(resource);
    const char *own = arena_format(group->arena, "%.*s_LOCK", LONGEST_NAME, group_name(group));
    const char *name = is_general ? "ENV_LOCK" : own;
    for (unsigned number = 1; !additions_name_is_free(group->additions, group->crate, name);
         number++)
        name = number == 1 ? own : arena_format(group->arena, "%s_%u", own, number);
    return name;
}

const struct item *own_lock_declare(const struct group *group, bool is_rwlock,
                                    const item_list *users)
{
    const char *name = name_for(group), *type = is_rwlock ? "RwLock" : "Mutex";
    struct addition lock = {name, comment_on(group),
                            arena_format(group->arena,
                                         "static %s: @::sync::%s<()> =\v@::sync::%s::new(());",
                                         name, type, type)};
    additions_provide(group->additions, group->crate, &lock, users);
    return additions_find(group->additions, group->crate, name, users->items[0]);
}

/* A function that hands out the lock, once it has made the set-up. */
static const struct item *declare_with_set_up(const struct group *group, bool is_rwlock,
                                              const item_list *users)
{
    const char *type = is_rwlock ? "RwLock" : "Mutex";
    const char *name = additions_free_name(group->additions, group->crate, "env_lock");
    struct addition function = {
        name, comment_on(group),
        arena_format(group->arena,
                     "fn %s() -> &'static @::sync::%s<()> {\n"
                     "\tstatic LOCK: @::sync::%s<()> =\v@::sync::%s::new(());\n"
                     "%s\t&LOCK\n"
                     "}",
                     name, type, type, type, declared_set_up(group))};
    additions_provide(group->additions, group->crate, &function, users);
    return additions_find(group->additions, group->crate, name, users->items[0]);
}

static void take(const struct group *group, struct group_member *member, const char *name,
                 const char *call)
{
    member->is_newcomer = true;
    item_add_first(
        group->arena, member->function,
        arena_format(group->arena, "let " LOCK_VARIABLE " = %s%s;",
                     additions_path(group->additions, group->crate, name, member->function), call));
}

/*
 * Readers share the lock. The result is kept as it is: it holds the guard even if a panic has
 * poisoned the lock, and clippy lets a test hold it across an await.
 */
static void add_static(struct group *group)
{
    size_t readers = 0;
    VEC_EACH (member, group->members)
        readers += member->writes ? 0 : 1 + item_has_instances(member->function);
    bool is_rwlock = readers > 1;
    item_list users = group_functions(group);
    bool has_set_up = declared_is_needed(group);
    const struct item *lock = has_set_up ? declare_with_set_up(group, is_rwlock, &users)
                                         : own_lock_declare(group, is_rwlock, &users);
    VEC_EACH (member, group->members)
        take(group, member, lock->name,
             arena_format(group->arena, "%s.%s()", has_set_up ? "()" : "",
                          !is_rwlock       ? "lock"
                          : member->writes ? "write"
                                           : "read"));
    group_plan_lock(
        group, FIX_ADD_LOCK,
        (struct lock_ref){.name = lock->path, .style = is_rwlock ? STYLE_RWLOCK : STYLE_MUTEX});
    VEC_FREE(users);
}

/* ---- One function for the groups that a static cannot serve ---- */

/* A test may run inside another, or be in a group of another crate too, or clippy may object. */
static bool needs_function(const struct group *group)
{
    VEC_EACH (member, group->members) {
        if (additions_is_shared(group->additions, group->crate, member->function))
            return true;
    }
    return hangs_by_nesting(group) || crate_mentions(group->crate, "std::sync::Mutex::") ||
           crate_mentions(group->crate, "std::sync::RwLock::");
}

/* The same in all crates of the package, since they may share files. */
static const char *function_name(const struct group *group)
{
    const char *name = "lock_test_env";
    for (unsigned number = 2;; number++) {
        bool is_taken = false;
        VEC_EACH (file, group->additions->workspace->sources.files)
            is_taken |= tokens_find((*file)->tokens, (*file)->tokens->partner, name) != NULL;
        if (!is_taken)
            return name;
        name = arena_format(group->arena, "lock_test_env_%u", number);
    }
}

static void add_function(const group_list *groups)
{
    const struct group *first = groups->items[0];
    const char *name = function_name(first);
    struct addition function = {
        name, "Keeps tests apart. One that another calls leaves that to its caller.",
        arena_format(first->arena,
                     "fn %s() -> impl Sized {\n"
                     "\tuse @::{rc::Rc, sync::Mutex};\n"
                     "\tstatic LOCK: Mutex<()> = Mutex::new(());\n"
                     "\t@::thread_local!(static CALLERS: Rc<()> = Rc::new(()));\n"
                     "\tlet caller = CALLERS.with(Rc::clone);\n"
                     "\tlet is_outermost = Rc::strong_count(&caller) == 2;\n"
                     "\t(is_outermost.then(|| LOCK.lock()), caller)\n"
                     "}",
                     name)};
    VEC_EACH (group, *groups) {
        item_list users = {0};
        VEC_EACH (other, *groups) {
            VEC_EACH (member, (*other)->members) {
                if ((*other)->crate == (*group)->crate)
                    VEC_PUSH(users, member->function);
            }
        }
        additions_provide((*group)->additions, (*group)->crate, &function, &users);
        VEC_EACH (member, (*group)->members)
            take(*group, member, name, "()");
        group_plan_lock(*group, FIX_ADD_LOCK,
                        (struct lock_ref){.name = name, .style = STYLE_MUTEX});
        (*group)->plan.nests = hangs_by_nesting(*group);
        VEC_FREE(users);
    }
}

void own_lock_add(const group_list *groups)
{
    group_list rest = {0};
    VEC_EACH (group, *groups) {
        (*group)->plan.is_on_top = group_holds_a_lock(*group);
        if (needs_function(*group))
            VEC_PUSH(rest, *group);
        else
            add_static(*group);
    }
    if (rest.count)
        add_function(&rest);
    VEC_FREE(rest);
}

/* ---- Where a second lock could hang ---- */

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

struct obstacle own_lock_obstacle(const group_list *groups, const struct group *group)
{
    if (declared_is_needed(group) && needs_function(group))
        return (struct obstacle){"its tests need a value that cargo sets only when it starts in "
                                 "their package's folder",
                                 "run `envrace fix` in that folder"};
    if (is_marked_serial(groups) && hangs_by_serial_helper(group))
        return (struct obstacle){
            "one test gets serial_test's lock from its attribute and another from a helper, so a "
            "second lock could deadlock them",
            "move the attribute from the helper to the tests that call it, then run `envrace fix` "
            "again"};
    VEC_EACH (lock, group->suite->locks) {
        const struct reach *reach = &(*lock)->reach;
        VEC_EACH (member, group->members) {
            if (reach_by_fixture(reach, member->function) && takes_in_body(groups, reach))
                return (struct obstacle){
                    "one test gets the suite's lock from a fixture and another takes it in its "
                    "body, so a second lock could deadlock them",
                    arena_format(group->arena,
                                 "take the lock in the first line of %s, in place of its fixture, "
                                 "then run `envrace fix` again",
                                 member->function->path)};
        }
    }
    return (struct obstacle){0};
}
