/* Every change is made through temp-env, whose lock a few readers stay outside. */
#include <string.h>

#include "patch/hangs.h"
#include "patch/restoring.h"

/* Beyond this, indenting the readers' bodies changes more lines than a new lock does. */
enum {
    MOST_INDENTED_LINES = 16
};

/* An empty list changes nothing, and leaves the test to see what it saw before. */
static const char opening[] = "temp_env::with_vars_unset([\"\"; 0], || {";

static bool is_inside(const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        if (!(*part)->in_temp_env)
            return false;
    }
    return true;
}

static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

/* The lines of FUNCTION's body, or 0 if it cannot become a closure's by indenting it. */
static size_t lines_to_indent(const struct item *function, const char *step, size_t width)
{
    const struct token *body = function->body, *last = function->last;
    const char *first_line = next_line(body->text);
    if (function->is_async || item_opening(function) != body || first_line > body[1].text ||
        !token_is(body - 1, ")") || !token_is(last - 1, ";") ||
        next_line(last[-1].text) > last->text)
        return 0;
    for (const struct token *token = body; token < last; token++) {
        if (memchr(token->text, '\n', token->length))
            return 0;
    }
    size_t count = 0;
    for (const char *line = first_line; next_line(line) <= last->text; line = next_line(line)) {
        if (strcspn(line, "\n") + strlen(step) > width)
            return 0;
        count++;
    }
    return count;
}

static void wrap(struct arena *arena, const struct item *function)
{
    const char *step = item_indent_step(arena, function);
    const char *line = next_line(function->body->text);
    source_add_after(arena, function->file, function->body, function->body + 1, opening);
    for (; next_line(line) <= function->last->text; line = next_line(line)) {
        if (*line != '\r' && *line != '\n')
            source_edit(function->file, line, 0, step);
    }
    const char *indent = source_indent(arena, function->file, function->body[1].text);
    source_edit(function->file, line, 0, arena_format(arena, "%s});\n", indent));
}

static bool could_hang(const struct group *group)
{
    item_list newcomers = {0};
    VEC_EACH (member, group->members) {
        if (!is_inside(member))
            VEC_PUSH(newcomers, member->function);
    }
    bool crosses = hangs_by_crossing(group->crate, &newcomers, NULL);
    VEC_FREE(newcomers);
    return crosses;
}

bool convention_temp_env(struct group *group)
{
    size_t lines = 0;
    VEC_EACH (member, group->members) {
        if (restoring_is_due(group, member))
            return false;
        if (is_inside(member))
            continue;
        size_t own =
            lines_to_indent(member->function, item_indent_step(group->arena, member->function),
                            group->crate->line_width);
        if (member->writes || !own)
            return false;
        lines += own;
    }
    if (!lines || lines > MOST_INDENTED_LINES || could_hang(group))
        return false;
    VEC_EACH (member, group->members) {
        if ((member->is_newcomer = !is_inside(member)))
            wrap(group->arena, member->function);
    }
    group_plan_lock(group, FIX_USE_LOCK,
                    (struct lock_ref){.name = "temp_env::SERIAL_TEST", .style = STYLE_TEMP_ENV});
    return true;
}
