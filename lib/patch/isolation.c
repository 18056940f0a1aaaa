#include "patch/isolation.h"

#include "base/sets.h"
#include "patch/declared.h"
#include "patch/hangs.h"
#include "patch/merging.h"
#include "patch/restoring.h"
#include "report/advice/fix.h"
#include "trace/word_list.h"

enum {
    MACRO_LINES = 18,
    FEWEST_MACRO_CALLS = 3 /* a function is shorter, but a call of it takes three lines */
};

/*
 * The child knows itself by its arguments, since a variable would be one more for it to see.
 * libtest names a test's thread after the test, and the count shows that the child ran that one.
 */
#define FIND_ARGUMENTS(INDENT)                                                                     \
    INDENT "let thread = @::thread::current();\n" INDENT                                           \
           "let args = [thread.name().unwrap(), \"--exact\", \"--include-ignored\"];\n"
#define RUN_CHILD(INDENT)                                                                          \
    INDENT "let exe = @::env::current_exe().unwrap();\n" INDENT                                    \
           "let run = @::process::Command::new(exe).args(args).output().unwrap();\n" INDENT        \
           "let log = %sString::from_utf8_lossy(&run.stdout);\n" INDENT                            \
           "assert!(log.contains(\"ok. 1 passed\"), %s);\n"

static struct addition helper_for(struct arena *arena, const struct crate *crate, bool is_macro)
{
    const char *string = crate_mentions(crate, "no_std") ? "@::string::" : "";
    const char *log = crate->edition >= 2021 ? "\"{log}\"" : "\"{}\", log";
    /* clang-format off */
    if (is_macro)
        return (struct addition){
            "run_in_own_process",
            "Runs the rest of the test in a process of its own.",
            arena_format(arena,
                         "macro_rules! run_in_own_process {\n"
                         "\t($($passed:expr)?) => {\n"
                         FIND_ARGUMENTS("\t\t")
                         "\t\tif !@::env::args().skip(1).eq(args) {\n"
                         RUN_CHILD("\t\t\t")
                         "\t\t\treturn $($passed)?;\n"
                         "\t\t}\n"
                         "\t};\n"
                         "}\n"
                         "\fuse run_in_own_process;",
                         string, log)};
    return (struct addition){
        "ran_in_own_process",
        "Runs the test in a process of its own, unless this is that process.",
        arena_format(arena,
                     "fn ran_in_own_process() -> bool {\n"
                     FIND_ARGUMENTS("\t")
                     "\tif @::env::args().skip(1).eq(args) {\n"
                     "\t\treturn false;\n"
                     "\t}\n"
                     RUN_CHILD("\t")
                     "\ttrue\n"
                     "}",
                     string, log)};
    /* clang-format on */
}

/* Any other may judge the test's end, as should_panic does, or hold what the child would wait for,
 * as file_serial does. */
static bool has_harmless_attributes(struct arena *arena, const struct item *function)
{
    for (const struct token *hash = function->first; hash < function->head;
         hash = token_next(hash + 1)) {
        const struct token *name = attribute_name(hash);
        if (!text_is_one_of(tokens_text(arena, name, name),
                            "test gtest serial parallel cfg ignore allow expect skip"))
            return false;
    }
    return true;
}

/* What FUNCTION returns when it passes, or ""; NULL if that is not known. */
static const char *passing_result(const struct item *function)
{
    const struct token *result = item_result(function);
    if (!result)
        return "";
    return tokens_find(result, function->body, "Result < ( )") ||
                   tokens_find(result, function->body, "Result {") ||
                   tokens_find(result, function->body, "TestResult {")
               ? "Ok(())"
               : NULL;
}

static bool can_be_isolated(const struct group *group, const struct group_member *member)
{
    const struct item *function = member->function;
    VEC_EACH (part, member->parts) {
        if ((*part)->needs_company)
            return false;
        VEC_EACH (resource, (*part)->lasting) {
            if (!restoring_may_undo(group, member, *resource))
                return false;
        }
    }
    return !item_has_instances(function) && has_harmless_attributes(group->arena, function) &&
           !item_attribute(function->parent, "file_serial") && passing_result(function);
}

static bool is_unlocked(const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        if ((*part)->holds_a_lock_at_times)
            return false;
    }
    return true;
}

static size_t unlocked_readers(const struct group *group)
{
    size_t readers = 0;
    VEC_EACH (member, group->members)
        readers += !member->writes && is_unlocked(member);
    return readers;
}

static void add_writers(item_list *writers, const struct group *group)
{
    VEC_EACH (member, group->members) {
        if (member->writes)
            VEC_PUSH(*writers, member->function);
    }
}

/* A static lock does not reach into another process, as it would have to for a port or a file. */
static bool escapes_a_lock(const struct group *group)
{
    VEC_EACH (lock, group->suite->locks) {
        bool is_taken = false;
        VEC_EACH (member, group->members)
            is_taken |= member->writes && reach_holds(&(*lock)->reach, member->function);
        if (is_taken && !(*lock)->holds_data && !(*lock)->is_settled &&
            !merging_lock_is_for_environment(group, *lock))
            return true;
    }
    return false;
}

static bool can_serve(const struct group *group)
{
    VEC_EACH (need, group->needs) {
        /* Any test may be the one to run a Once. */
        if ((*need)->remedy == REMEDY_OWN_LOCK || (*need)->set_up.count)
            return false;
    }
    VEC_EACH (member, group->members) {
        if (member->writes && !can_be_isolated(group, member))
            return false;
    }
    return !declared_is_needed(group) && !hangs_by_nesting(group) && !escapes_a_lock(group);
}

/* Only a function can carry what allows a lint. */
static bool get_macro(const struct group *group, const item_list *writers)
{
    struct addition function = helper_for(group->arena, group->crate, false);
    return writers->count >= FEWEST_MACRO_CALLS &&
           additions_is_plain(group->additions, group->crate, &function, writers);
}

bool isolation_serves(const struct group *group)
{
    item_list writers = {0};
    add_writers(&writers, group);
    size_t readers = unlocked_readers(group);
    bool pays = fix_is_crowd(writers.count, readers) ||
                (MACRO_LINES + writers.count < readers && get_macro(group, &writers));
    VEC_FREE(writers);
    return pays && can_serve(group);
}

static item_list writers_in(const group_list *groups, const struct crate *crate)
{
    item_list writers = {0};
    VEC_EACH (group, *groups) {
        if ((*group)->crate == crate)
            add_writers(&writers, *group);
    }
    return writers;
}

bool isolation_may_join(const struct group *group, const group_list *isolated)
{
    item_list writers = writers_in(isolated, group->crate);
    bool has_helper = writers.count;
    add_writers(&writers, group);
    bool pays = has_helper && unlocked_readers(group) && get_macro(group, &writers);
    VEC_FREE(writers);
    return pays && can_serve(group);
}

static const char *call_in(const struct group *group, const struct item *function,
                           const char *helper, bool is_macro)
{
    struct arena *arena = group->arena;
    const char *result = passing_result(function);
    /* Were it called by its name alone, its import would count as unused. */
    if (is_macro)
        return arena_format(arena, "crate::%s!(%s);",
                            additions_find(group->additions, group->crate, helper, function)->path,
                            result);
    const char *indent = source_indent(arena, function->file, function->body[1].text);
    return arena_format(arena, "if %s() {\n%s%sreturn%s%s;\n%s}",
                        additions_path(group->additions, group->crate, helper, function), indent,
                        item_indent_step(arena, function), *result ? " " : "", result, indent);
}

/* All of GROUPS that are in FIRST's crate. */
static void isolate_in_crate(const group_list *groups, const struct group *first)
{
    item_list writers = writers_in(groups, first->crate);
    bool is_macro = get_macro(first, &writers);
    struct addition helper = helper_for(first->arena, first->crate, is_macro);
    additions_provide(first->additions, first->crate, &helper, &writers);
    VEC_EACH (writer, writers)
        item_add_first(first->arena, *writer, call_in(first, *writer, helper.name, is_macro));
    VEC_FREE(writers);
}

void isolation_add(const group_list *groups)
{
    struct map crates = {0};
    VEC_EACH (group, *groups) {
        if (set_add(&crates, (*group)->crate))
            isolate_in_crate(groups, *group);
        VEC_EACH (member, (*group)->members)
            member->is_newcomer = member->writes;
        (*group)->plan.kind = FIX_CHANGE_WRITER;
    }
    map_free(&crates);
}
