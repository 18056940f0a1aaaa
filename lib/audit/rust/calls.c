#include "audit/rust/calls.h"

#include <string.h>

#include "audit/rust/imports.h"
#include "trace/word_list.h"

static const char dotenv_functions[] =
    "dotenv dotenv_override from_filename from_filename_override from_path from_path_override "
    "from_read from_read_override";

/* A dependency that is not listed still gets its rows from the trace, but none for a call that
 * never ran. */
static const struct writer {
    const char *module;
    const char *functions;
    const char *sign; /* a file without it has none of them */
    enum call_effect effect;
    bool is_dependency;
} writers[] = {
    {"env", "set_var", "set_var", CALL_SETS, false},
    {"env", "remove_var", "remove_var", CALL_REMOVES, false},
    {"libc", "setenv", "setenv", CALL_SETS, false},
    {"libc", "putenv", "putenv", CALL_DOES_EITHER, false},
    {"libc", "unsetenv", "unsetenv", CALL_REMOVES, false},
    {"libc", "clearenv", "clearenv", CALL_REMOVES, false},
    {"temp_env", "with_var with_vars with_var_unset with_vars_unset async_with_vars", "temp_env",
     CALL_DOES_EITHER, true},
    {"dotenvy", dotenv_functions, "dotenvy", CALL_SETS, true},
    {"dotenv", dotenv_functions, "dotenv", CALL_SETS, true},
};

/* A file, or one example in it. */
struct scan {
    struct arena *arena; /* for the calls */
    struct arena scratch;
    const char *path;
    unsigned doctest_line;
    const struct token *edge;
    import_list imports;
    const char *counted; /* lines are counted up to here */
    const char *line_start;
    unsigned line;
};

static bool may_hold_calls(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        if (strstr(text, writers[i].sign))
            return true;
    }
    return false;
}

static const struct writer *writer_in(const char *module, const char *function)
{
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        if ((module ? strcmp(module, writers[i].module) == 0 : !writers[i].is_dependency) &&
            text_is_one_of(function, writers[i].functions))
            return &writers[i];
    }
    return NULL;
}

/* One that is only declared, in an extern block, is libc's. */
static bool defines(struct scan *scan, const char *function)
{
    const char *head = arena_format(&scan->scratch, "fn %s", function);
    const struct token *at = tokens_find(scan->edge + 1, scan->edge->partner, head);
    while (at && at->kind != TOKEN_EDGE && !token_is(at, ";") && !token_is(at, "{"))
        at = token_next(at);
    return at && token_is(at, "{");
}

/* What the path that ends in MODULE::FUNCTION stands for. MODULE may be NULL. */
static const struct writer *resolve(struct scan *scan, const char *module, const char **function)
{
    bool is_imported = false;
    VEC_EACH (import, scan->imports) {
        const struct writer *writer = NULL;
        if (!import->name) {
            writer = module ? NULL : writer_in(import->module, *function);
        } else if (strcmp(import->name, module ? module : *function) == 0) {
            is_imported = true;
            writer = module ? writer_in(import->item, *function)
                            : writer_in(import->module, import->item);
            *function = writer && !module ? import->item : *function;
        }
        if (writer)
            return writer;
    }
    /* The import may be another file's, through `use super::*`. */
    const struct writer *writer = is_imported ? NULL : writer_in(module, *function);
    return writer && (module || !defines(scan, *function)) ? writer : NULL;
}

static unsigned count_lines(const char *from, const char *to)
{
    unsigned lines = 0;
    for (; from < to; from++)
        lines += *from == '\n';
    return lines;
}

static void count_up_to(struct scan *scan, const char *at)
{
    for (; scan->counted < at; scan->counted++) {
        if (*scan->counted == '\n') {
            scan->line++;
            scan->line_start = scan->counted + 1;
        }
    }
}

static const char *plain_string(struct arena *arena, const struct token *token)
{
    bool is_plain = token->kind == TOKEN_STRING && *token->text == '"' &&
                    !memchr(token->text, '\\', token->length) &&
                    (token_is(token + 1, ",") || token_is(token + 1, ")"));
    return is_plain ? arena_format(arena, "%.*s", (int)token->length - 2, token->text + 1) : NULL;
}

/* The bracket that opens the arguments after NAME, or NULL if the function is passed as a value. */
static const struct token *arguments_of(const struct token *name)
{
    const struct token *at = name + 1;
    if (tokens_match(at, ": : <")) {
        at += 2;
        for (int depth = 0; at->kind != TOKEN_EDGE && (depth || token_is(at, "<"));
             at = token_next(at))
            depth += token_is(at, "<") - (token_is(at, ">") && !token_is(at - 1, "-"));
    }
    return token_is(at, "(") ? at : NULL;
}

static bool follows_colons(const struct token *token)
{
    return token_is(token - 1, ":") && token_is(token - 2, ":");
}

/* The call whose function is NAME, or NULL. */
static struct rust_call *call_at(struct scan *scan, const struct token *name)
{
    const struct token *first = name, *arguments = arguments_of(name);
    while (follows_colons(first) && first[-3].kind == TOKEN_WORD)
        first -= 3;
    if (token_is(name - 1, ".") || token_is(name - 1, "fn") ||
        (first == name && (follows_colons(name) || !arguments)))
        return NULL;
    const char *function = tokens_text(&scan->scratch, name, name);
    const struct writer *writer = resolve(
        scan, first < name ? tokens_text(&scan->scratch, name - 3, name - 3) : NULL, &function);
    if (!writer)
        return NULL;

    /* A future's writes are placed on its `.await`. */
    const struct token *last = arguments ? arguments->partner : name;
    last += tokens_match(last + 1, ". await") ? 2 : 0;
    count_up_to(scan, first->text);
    struct arena *arena = scan->arena;
    struct rust_call call = {.path = scan->path,
                             .name = writer->is_dependency
                                         ? arena_format(arena, "%s::%s", writer->module, function)
                                         : arena_text(arena, function),
                             .crate = writer->is_dependency ? writer->module : NULL,
                             /* dotenvy's first argument is a file. */
                             .variable = arguments && writer->functions != dotenv_functions
                                             ? plain_string(arena, arguments + 1)
                                             : NULL,
                             .effect = writer->effect,
                             .line = scan->line,
                             .column = (unsigned)(first->text - scan->line_start) + 1,
                             .last_line = scan->line + count_lines(first->text, last->text),
                             .doctest_line = scan->doctest_line};
    return arena_copy(arena, &call, 1, sizeof call);
}

static bool scan_text(struct scan scan, const char *text, rust_call_list *calls)
{
    if (!may_hold_calls(text))
        return true;
    scan.counted = scan.line_start = text;
    scan.line = scan.doctest_line + 1;
    scan.edge = tokens_read(&scan.scratch, text);
    if (scan.edge)
        imports_read(&scan.scratch, scan.edge, &scan.imports);
    const struct token *macro = NULL;
    for (const struct token *at = scan.edge; at && at < scan.edge->partner; at++) {
        if (at->kind != TOKEN_WORD)
            continue;
        if (imports_begin_at(at)) {
            at = token_statement_end(at);
            continue;
        }
        if (tokens_match(at, "macro_rules !") && at[2].kind == TOKEN_WORD &&
            at[3].kind == TOKEN_OPEN)
            macro = at + 2;
        struct rust_call *call = call_at(&scan, at);
        if (call && macro && at < macro[1].partner)
            call->macro = tokens_text(scan.arena, macro, macro);
        if (call)
            VEC_PUSH(*calls, call);
    }
    VEC_FREE(scan.imports);
    arena_free(&scan.scratch);
    return scan.edge;
}

bool rust_calls_find(struct arena *arena, const char *path, const char *text,
                     const example_list *examples, rust_call_list *calls)
{
    struct scan scan = {.arena = arena, .path = path};
    bool is_whole = scan_text(scan, text, calls);
    VEC_EACH (example, *examples) {
        scan.doctest_line = example->fence_line;
        /* An example that is not well-formed is no test, or one that is meant not to compile. */
        scan_text(scan, example->code, calls);
    }
    return is_whole;
}
