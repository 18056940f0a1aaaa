/* Keeping tests apart by temp-env's lock: where only a few readers stay outside, or on request. */
#include <string.h>

#include "patch/conventions/temp_env_call.h"
#include "patch/hangs.h"
#include "patch/isolation.h"
#include "patch/restoring.h"

enum {
    MOST_INDENTED_LINES = 16,  /* beyond this, a new lock changes fewer lines */
    MOST_REQUESTED_LINES = 100 /* and beyond this no one would merge it, though it was asked for */
};

static bool is_inside(const struct group_member *member)
{
    VEC_EACH (part, member->parts) {
        if (!(*part)->in_temp_env)
            return false;
    }
    return true;
}

/* The lines of FUNCTION's body, or 0 if it cannot become a closure's by indenting it. */
static size_t lines_to_indent(const struct item *function, const char *step, size_t width)
{
    const struct token *body = function->body, *last = function->last;
    const char *first_line = source_next_line(body->text);
    if (function->is_async || item_opening(function) != body || first_line > body[1].text ||
        !token_is(body - 1, ")") || !token_is(last - 1, ";") ||
        source_next_line(last[-1].text) > last->text)
        return 0;
    for (const struct token *token = body; token < last; token++) {
        if (memchr(token->text, '\n', token->length))
            return 0;
    }
    size_t count = 0;
    for (const char *line = first_line; source_next_line(line) <= last->text;
         line = source_next_line(line)) {
        if (strcspn(line, "\n") + strlen(step) > width)
            return 0;
        count++;
    }
    return count;
}

static bool is_newcomer(const struct group *group, const struct group_member *member)
{
    return !is_inside(member) || restoring_is_due(group, member);
}

static bool is_called_in(const struct crate *crate)
{
    VEC_EACH (item, crate->items) {
        const struct token *edge = (*item)->file->tokens;
        bool is_new_file = item == crate->items.items || item[-1]->file != (*item)->file;
        if (is_new_file && tokens_find(edge, edge->partner, "temp_env"))
            return true;
    }
    return false;
}

static bool could_hang(const struct group *group)
{
    item_list newcomers = {0};
    bool hangs = false;
    VEC_EACH (member, group->members) {
        if (!is_newcomer(group, member))
            continue;
        VEC_PUSH(newcomers, member->function);
        VEC_EACH (part, member->parts)
            hangs |= (*part)->temp_env_in_thread;
    }
    /* Where only the patch calls temp-env, its lock always comes first. */
    hangs |= is_called_in(group->crate) && hangs_by_crossing(group->crate, &newcomers, NULL);
    VEC_FREE(newcomers);
    return hangs;
}

static void wrap_newcomers(struct group *group)
{
    VEC_EACH (member, group->members) {
        if ((member->is_newcomer = is_newcomer(group, member)))
            temp_env_call_add(group, member);
    }
    group->restores_itself = true;
    group_plan_lock(group, FIX_USE_LOCK,
                    (struct lock_ref){.name = "temp_env::SERIAL_TEST", .style = STYLE_TEMP_ENV});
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
    wrap_newcomers(group);
    return true;
}

const char *style_temp_env(struct group *group)
{
    unsigned libraries = 0;
    size_t readers = 0, lines = 0;
    VEC_EACH (member, group->members) {
        if (!is_newcomer(group, member))
            continue;
        const char *missed = temp_env_call_misses(group, member);
        if (missed)
            return arena_format(group->arena, "it cannot put back what %s leaves in %s",
                                member->parts.items[0]->test, texts_resource(missed));
        libraries |= member->function->is_async ? LIBRARY_TEMP_ENV_ASYNC : LIBRARY_TEMP_ENV;
        readers += !member->writes;
        for (const char *at = member->function->body->text; at < member->function->last->text; at++)
            lines += !member->writes && *at == '\n';
    }
    if (lines > MOST_REQUESTED_LINES && isolation_serves(group))
        return arena_format(group->arena, "that would indent %zu lines in %zu tests that only read",
                            lines, readers);
    if (!libraries)
        return "its tests race though they call it";
    if (could_hang(group))
        return "its lock could deadlock with another thread or lock of the tests";
    wrap_newcomers(group);
    group->libraries = libraries;
    return NULL;
}
