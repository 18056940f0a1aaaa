#include "patch/conventions/temp_env_call.h"

#include <string.h>

#include "patch/restoring.h"

/* As Rust literals. */
struct setting {
    const char *name;
    const char *value; /* NULL: unset */
};

typedef VEC(struct setting) setting_list;

struct wrapping {
    const struct group *group;
    const struct group_member *member;
    const struct item *function;
    const struct token *after; /* the call begins after this */
    setting_list settings;
    removal_list dropped; /* statements */
    const char *missed;
};

static bool starts_line(const struct source_file *file, const struct token *token)
{
    const char *line = source_line_start(file, token->text);
    return line + strspn(line, " \t") == token->text;
}

static bool ends_line(const struct token *token)
{
    const char *end = token->text + token->length;
    return end[strspn(end, " \t\r")] == '\n';
}

static bool has_own_lines(const struct wrapping *wrapping)
{
    const struct source_file *file = wrapping->function->file;
    return wrapping->after + 1 < wrapping->function->last &&
           starts_line(file, wrapping->after + 1) && starts_line(file, wrapping->function->last);
}

/* ---- Choosing the arguments ---- */

/* The token after a change with literal arguments, or NULL. Any other argument might read the
 * environment, and would do so before the lock is taken. */
static const struct token *read_change(struct arena *arena, const struct token *at,
                                       setting_list *changes)
{
    at += tokens_match(at, "std : :") ? 3 : 0;
    bool sets = tokens_match(at, "env : : set_var (");
    if (!sets && !tokens_match(at, "env : : remove_var ("))
        return NULL;
    const struct token *open = at + 4, *name = open + 1, *value = sets ? name + 2 : name;
    if (value >= open->partner || name->kind != TOKEN_STRING || value->kind != TOKEN_STRING ||
        value + 1 + token_is(value + 1, ",") != open->partner)
        return NULL;
    VEC_PUSH(*changes, (struct setting){tokens_text(arena, name, name),
                                        sets ? tokens_text(arena, value, value) : NULL});
    return token_next(open) + token_is(token_next(open), ";");
}

/* The same for a statement on lines of its own, which may be an unsafe block of changes. */
static const struct token *read_statement(const struct wrapping *wrapping,
                                          const struct token *first, setting_list *changes)
{
    struct arena *arena = wrapping->group->arena;
    const struct token *end = first + 2;
    if (tokens_match(first, "unsafe {")) {
        while (end && end < first[1].partner)
            end = read_change(arena, end, changes);
        end = end ? end + 1 + token_is(end + 1, ";") : NULL;
    } else {
        end = read_change(arena, first, changes);
    }
    return end && starts_line(wrapping->function->file, first) && ends_line(end - 1) ? end : NULL;
}

static bool has_setting(const struct wrapping *wrapping, const char *literal)
{
    VEC_EACH (setting, wrapping->settings) {
        if (strcmp(setting->name, literal) == 0)
            return true;
    }
    return false;
}

static bool can_be_argument(const struct wrapping *wrapping, const char *literal)
{
    const char *name =
        arena_format(wrapping->group->arena, "%.*s", (int)strlen(literal) - 2, literal + 1);
    return *literal == '"' && !strchr(literal, '\\') && !has_setting(wrapping, literal) &&
           restoring_may_undo(wrapping->group, wrapping->member, name);
}

static void drop(struct wrapping *wrapping, const struct token *first, const struct token *end)
{
    const struct item *function = wrapping->function;
    VEC_PUSH(wrapping->dropped, (struct removal){function, function->file, first, end - 1});
}

/* Returns the first token that stays. */
static const struct token *take_opening_changes(struct wrapping *wrapping)
{
    for (const struct token *at = wrapping->after + 1;;) {
        setting_list changes = {0};
        size_t before = wrapping->settings.count;
        const struct token *end = read_statement(wrapping, at, &changes);
        VEC_EACH (change, changes) {
            end = can_be_argument(wrapping, change->name) ? end : NULL;
            VEC_PUSH(wrapping->settings, *change);
        }
        VEC_FREE(changes);
        if (!end) {
            wrapping->settings.count = before;
            return at;
        }
        drop(wrapping, at, end);
        at = end;
    }
}

static void drop_closing_removals(struct wrapping *wrapping, const struct token *at)
{
    size_t before = wrapping->dropped.count;
    while (at < wrapping->function->last && !tokens_match(at, "Ok ( ( ) ) }")) {
        setting_list changes = {0};
        const struct token *end = read_statement(wrapping, at, &changes);
        VEC_EACH (change, changes)
            end = !change->value && has_setting(wrapping, change->name) ? end : NULL;
        VEC_FREE(changes);
        if (end)
            drop(wrapping, at, end);
        else
            wrapping->dropped.count = before;
        at = end ? end : token_statement_end(at) + 1;
    }
}

/* temp-env puts back only what it is given, and giving it a variable sets or unsets that. */
static void take_leftovers(struct wrapping *wrapping)
{
    const struct group *group = wrapping->group;
    VEC_EACH (need, group->needs) {
        const char *resource = (*need)->resource;
        const char *literal = rust_string_literal(group->arena, resource);
        if (!restoring_concerns(group, *need, wrapping->function) || has_setting(wrapping, literal))
            continue;
        bool can_unset = !is_kernel_resource(resource) && !(*need)->set_up.count;
        VEC_EACH (part, (*need)->parts)
            can_unset &= !part->uses_inherited || !items_have(&part->functions, wrapping->function);
        if (can_unset)
            VEC_PUSH(wrapping->settings, (struct setting){literal, NULL});
        else
            wrapping->missed = resource;
    }
}

static struct wrapping plan(const struct group *group, const struct group_member *member)
{
    struct wrapping wrapping = {.group = group,
                                .member = member,
                                .function = member->function,
                                .after = item_imports_end(member->function)};
    bool rewrites =
        member->writes && has_own_lines(&wrapping) && !item_has_instances(member->function);
    const struct token *rest = rewrites ? take_opening_changes(&wrapping) : NULL;
    take_leftovers(&wrapping);
    if (rest)
        drop_closing_removals(&wrapping, rest);
    return wrapping;
}

static void wrapping_free(struct wrapping *wrapping)
{
    VEC_FREE(wrapping->settings);
    VEC_FREE(wrapping->dropped);
}

const char *temp_env_call_misses(const struct group *group, const struct group_member *member)
{
    struct wrapping wrapping = plan(group, member);
    wrapping_free(&wrapping);
    return wrapping.missed;
}

/* ---- Writing the call ---- */

/* An empty list changes nothing, and leaves the test to see what it saw before. */
static const char *opening_of(const struct wrapping *wrapping)
{
    struct arena *arena = wrapping->group->arena;
    const setting_list *settings = &wrapping->settings;
    bool is_async = wrapping->function->is_async, sets = false;
    VEC_EACH (setting, *settings)
        sets |= setting->value != NULL;
    bool is_single = settings->count == 1 && !is_async;

    const char *list = NULL;
    VEC_EACH (setting, *settings) {
        const char *value = setting->value ? arena_format(arena, "Some(%s)", setting->value)
                            : sets         ? "None"
                                           : "None::<&str>";
        const char *entry = !sets && !is_async ? setting->name
                            : is_single        ? arena_format(arena, "%s, %s", setting->name, value)
                                        : arena_format(arena, "(%s, %s)", setting->name, value);
        list = list ? arena_format(arena, "%s, %s", list, entry) : entry;
    }
    if (is_async)
        return arena_format(arena, "temp_env::async_with_vars([%s], async {",
                            list ? list : "(\"\", None::<&str>); 0");
    if (is_single)
        return arena_format(arena, "temp_env::with_var%s(%s, || {", sets ? "" : "_unset", list);
    return arena_format(arena, "temp_env::with_vars%s([%s], || {", sets ? "" : "_unset",
                        list ? list : "\"\"; 0");
}

static const char *closing_of(const struct wrapping *wrapping)
{
    const struct item *function = wrapping->function;
    return arena_format(wrapping->group->arena, "})%s%s", function->is_async ? ".await" : "",
                        item_result(function) ? "" : ";");
}

/* The comment that justifies an unsafe block goes with the block. */
static const char *start_of_dropped(const struct source_file *file, const struct token *first)
{
    const char *start = source_line_start(file, first->text);
    for (const char *line = start; line > source_next_line(first[-1].text);) {
        line = source_line_start(file, line - 1);
        if (starts_with(line + strspn(line, " \t"), "// SAFETY"))
            return line;
    }
    return start;
}

/* Lines that are empty, or go on with a string, stay as they are. */
static void indent_lines(const struct wrapping *wrapping, const char *line, const char *end)
{
    const struct item *function = wrapping->function;
    const char *step = item_indent_step(wrapping->group->arena, function);
    for (const struct token *token = wrapping->after; line < end; line = source_next_line(line)) {
        while (token->text + token->length <= line)
            token++;
        if (token->text >= line && *line != '\r' && *line != '\n')
            source_edit(function->file, line, 0, step);
    }
}

static void wrap_lines(const struct wrapping *wrapping)
{
    struct arena *arena = wrapping->group->arena;
    struct source_file *file = wrapping->function->file;
    const char *indent = source_indent(arena, file, wrapping->after[1].text),
               *line = source_next_line(wrapping->after->text),
               *end = source_line_start(file, wrapping->function->last->text);
    source_edit(file, line, 0, arena_format(arena, "%s%s\n", indent, opening_of(wrapping)));
    VEC_EACH (dropped, wrapping->dropped) {
        const char *start = start_of_dropped(file, dropped->first);
        indent_lines(wrapping, line, start);
        line = source_next_line(dropped->last->text);
        source_edit(file, start, (size_t)(line - start), "");
        VEC_PUSH(wrapping->group->suite->removals, *dropped);
    }
    indent_lines(wrapping, line, end);
    source_edit(file, end, 0, arena_format(arena, "%s%s\n", indent, closing_of(wrapping)));
}

void temp_env_call_add(const struct group *group, const struct group_member *member)
{
    struct wrapping wrapping = plan(group, member);
    struct source_file *file = member->function->file;
    if (has_own_lines(&wrapping)) {
        wrap_lines(&wrapping);
    } else {
        source_edit(file, wrapping.after->text + wrapping.after->length, 0,
                    arena_format(group->arena, " %s", opening_of(&wrapping)));
        source_edit(file, member->function->last->text, 0,
                    arena_format(group->arena, "%s ", closing_of(&wrapping)));
    }
    wrapping_free(&wrapping);
}
