#include "patch/isolation.h"

#include "patch/hangs.h"
#include "patch/restoring.h"
#include "report/advice/fix.h"
#include "trace/word_list.h"

/*
 * The child knows itself by its arguments, since a variable would be one more for it to see.
 * libtest names a test's thread after the test, and the count shows that the child ran that one.
 */
static const char *helper_for(struct arena *arena, const struct crate *crate)
{
    return arena_format(
        arena,
        "fn " ISOLATION_HELPER "() -> bool {\n"
        "\tlet thread = @::thread::current();\n"
        "\tlet args = [thread.name().unwrap(), \"--exact\", \"--include-ignored\"];\n"
        "\tif @::env::args().skip(1).eq(args) {\n"
        "\t\treturn false;\n"
        "\t}\n"
        "\tlet exe = @::env::current_exe().unwrap();\n"
        "\tlet run = @::process::Command::new(exe).args(args).output().unwrap();\n"
        "\tlet log = %sString::from_utf8_lossy(&run.stdout);\n"
        "\tassert!(log.contains(\"ok. 1 passed\"), %s);\n"
        "\ttrue\n"
        "}",
        crate_mentions(crate, "no_std") ? "@::string::" : "",
        crate->edition >= 2021 ? "\"{log}\"" : "\"{}\", log");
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

/* How FUNCTION passes at once; NULL if that is not known. */
static const char *early_return(const struct item *function)
{
    const struct token *result = item_result(function);
    if (!result)
        return "return;";
    return tokens_find(result, function->body, "Result < ( )") ||
                   tokens_find(result, function->body, "Result {") ||
                   tokens_find(result, function->body, "TestResult {")
               ? "return Ok(());"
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
           !item_attribute(function->parent, "file_serial") && early_return(function);
}

static bool is_unlocked(const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        if ((*part)->holds_a_lock_at_times)
            return false;
    }
    return true;
}

bool isolation_serves(const struct group *group)
{
    size_t writers = 0, readers = 0;
    VEC_EACH (need, group->needs) {
        /* Any test may be the one to run a Once. */
        if ((*need)->remedy == REMEDY_OWN_LOCK || (*need)->set_up.count)
            return false;
    }
    VEC_EACH (member, group->members) {
        if (member->writes && !can_be_isolated(group, member))
            return false;
        writers += member->writes;
        readers += !member->writes && is_unlocked(member);
    }
    return fix_is_crowd(writers, readers) && !hangs_by_nesting(group);
}

static void provide_helper(const group_list *groups, const struct group *first)
{
    item_list users = {0};
    VEC_EACH (group, *groups) {
        VEC_EACH (member, (*group)->members) {
            if ((*group)->crate == first->crate && member->writes)
                VEC_PUSH(users, member->function);
        }
    }
    struct addition helper = {ISOLATION_HELPER,
                              "Runs the test in a process of its own, unless this is that process.",
                              helper_for(first->arena, first->crate)};
    additions_provide(first->additions, first->crate, &helper, &users);
    VEC_FREE(users);
}

static void isolate(const struct group *group, const struct item *function)
{
    struct arena *arena = group->arena;
    const char *indent = source_indent(arena, function->file, function->body[1].text);
    const char *path = additions_path(group->additions, group->crate, ISOLATION_HELPER, function);
    item_add_first(arena, function,
                   arena_format(arena, "if %s() {\n%s%s%s\n%s}", path, indent,
                                item_indent_step(arena, function), early_return(function), indent));
}

void isolation_add(const group_list *groups)
{
    VEC_EACH (group, *groups) {
        provide_helper(groups, *group);
        VEC_EACH (member, (*group)->members) {
            if ((member->is_newcomer = member->writes))
                isolate(*group, member->function);
        }
        (*group)->plan.kind = FIX_CHANGE_WRITER;
    }
}
