#include "patch/rust/source_file.h"

#include <stdio.h>
#include <string.h>

char *source_read(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t room = 0;
    ssize_t size = getdelim(&text, &room, '\0', file);
    if (size <= 0 || ferror(file) || strlen(text) != (size_t)size) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

static struct source_file *load(struct sources *sources, const char *path)
{
    VEC_EACH (known, sources->files) {
        if (strcmp((*known)->path, path) == 0)
            return *known;
    }
    char *text = source_read(path);
    struct source_file file = {.path = arena_text(&sources->arena, path),
                               .text = arena_text(&sources->arena, text)};
    free(text);
    if (!file.text || !(file.tokens = tokens_read(&sources->arena, file.text)))
        return NULL;
    VEC_PUSH(sources->files, arena_copy(&sources->arena, &file, 1, sizeof file));
    return VEC_LAST(sources->files);
}

struct source_file *sources_open(struct sources *sources, const char *path)
{
    char *real = realpath(path, NULL);
    struct source_file *file = real ? load(sources, real) : NULL;
    free(real);
    return file;
}

void sources_drop_edits(struct sources *sources)
{
    VEC_EACH (file, sources->files)
        VEC_FREE((*file)->edits);
}

void sources_free(struct sources *sources)
{
    sources_drop_edits(sources);
    VEC_FREE(sources->files);
    arena_free(&sources->arena);
}

void source_edit(struct source_file *file, const char *at, size_t removed, const char *added)
{
    VEC_EACH (edit, file->edits) {
        if (edit->at == at && strcmp(edit->added, added) == 0)
            return;
    }
    size_t number = file->edits.count;
    VEC_PUSH(file->edits, (struct edit){at, removed, added, number});
}

static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    int order = a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->removed, b->removed);
    return order ? order : COMPARE(a->number, b->number);
}

char *source_edited(struct source_file *file)
{
    const char *newline = strchr(file->text, '\n');
    bool crlf = newline && newline > file->text && newline[-1] == '\r';
    size_t room = strlen(file->text) + 1;
    VEC_EACH (edit, file->edits)
        room += 2 * strlen(edit->added);
    char *text = must_allocate(room, 1), *to = text;
    const char *from = file->text;
    VEC_SORT(file->edits, compare_edits);
    VEC_EACH (edit, file->edits) {
        while (from < edit->at)
            *to++ = *from++;
        from += edit->removed;
        for (const char *added = edit->added; *added; added++) {
            if (*added == '\n' && crlf)
                *to++ = '\r';
            *to++ = *added;
        }
    }
    memcpy(to, from, strlen(from) + 1);
    return text;
}

const char *source_next_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

const char *source_line_start(const struct source_file *file, const char *at)
{
    while (at > file->text && at[-1] != '\n')
        at--;
    return at;
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\r");
}

const char *source_indent(struct arena *arena, const struct source_file *file, const char *at)
{
    at = source_line_start(file, at);
    return arena_format(arena, "%.*s", (int)strspn(at, " \t"), at);
}

size_t source_line_width(const struct source_file *file, const char *at)
{
    return strcspn(source_line_start(file, at), "\r\n");
}

void source_add_after(struct arena *arena, struct source_file *file, const struct token *token,
                      const struct token *beside, const char *code)
{
    const char *end = token->text + token->length, *rest = end + strspn(end, " \t\r");
    const char *newline = strchr(rest, '\n');
    if (newline && (newline == rest || starts_with(rest, "//")))
        source_edit(file, newline + 1, 0,
                    arena_format(arena, "%s%s\n", source_indent(arena, file, beside->text), code));
    else
        source_edit(file, end, 0, arena_format(arena, " %s", code));
}

/* The start of the line after TOKEN's, or NULL if more than a line comment follows TOKEN there. */
static const char *line_after(const struct token *token)
{
    const char *rest = skip_blanks(token->text + token->length), *newline = strchr(rest, '\n');
    return newline && (newline == rest || starts_with(rest, "//")) ? newline + 1 : NULL;
}

/* Where the comments start that belong to TOKEN: after the last inner one or empty line. */
static const char *start_of_comments(const struct token *token)
{
    const struct token *previous = token - 1;
    const char *start = previous->kind == TOKEN_EDGE ? previous->text : line_after(previous);
    if (!start || start > token->text)
        return previous->text + previous->length;
    start += starts_with(start, "\xef\xbb\xbf") ? 3 : 0;
    bool is_in_docs = false;
    for (const char *line = start, *end; (end = strchr(line, '\n')) && end < token->text;
         line = end + 1) {
        const char *text = skip_blanks(line);
        if (starts_with(text, "/*")) {
            const char *close = strstr(text, "*/"), *after = close ? strchr(close, '\n') : NULL;
            if (!after || after > token->text)
                break;
            end = after;
        }
        is_in_docs |= starts_with(text, "///") || starts_with(text, "/**");
        if (!is_in_docs && (*text == '\n' || starts_with(text, "//!") || starts_with(text, "/*!")))
            start = end + 1;
    }
    return start;
}

void source_add_before(struct arena *arena, struct source_file *file, const struct token *token,
                       const char *lines)
{
    if (token->kind != TOKEN_EDGE && token->kind != TOKEN_CLOSE) {
        const char *at = start_of_comments(token);
        bool is_mid_line = at != source_line_start(file, at) && token[-1].kind != TOKEN_EDGE;
        source_edit(file, at, 0, arena_format(arena, "%s%s\n", is_mid_line ? "\n" : "", lines));
        return;
    }
    const char *start = source_line_start(file, token->text);
    bool is_alone = skip_blanks(start) == token->text;
    if (!is_alone)
        source_edit(file, token->text, 0, "\n");
    source_edit(file, is_alone ? start : token->text, 0, arena_format(arena, "\n%s", lines));
}

void source_replace(struct source_file *file, const struct token *first, const struct token *last,
                    const char *code)
{
    source_edit(file, first->text, (size_t)(last->text + last->length - first->text), code);
}

/* Whether the line that will come before START is empty or opens a block. */
static bool follows_gap(const struct source_file *file, const char *start)
{
    VEC_EACH (edit, file->edits) {
        if (edit->removed && !*edit->added && edit->at + edit->removed == start)
            return follows_gap(file, edit->at);
    }
    if (start == file->text)
        return true;
    const char *line = source_line_start(file, start - 1), *end = start - 1;
    while (end > line && strchr(" \t\r", end[-1]))
        end--;
    return end == line || end[-1] == '{';
}

/* START is that of FIRST's line, or of one above. */
static void remove_lines(struct source_file *file, const char *start, const struct token *first,
                         const struct token *last)
{
    const char *end = line_after(last);
    if (!end || skip_blanks(source_line_start(file, first->text)) != first->text) {
        source_replace(file, first, last, "");
        return;
    }
    if (follows_gap(file, start) && *skip_blanks(end) == '\n')
        end = skip_blanks(end) + 1;
    source_edit(file, start, (size_t)(end - start), "");
}

void source_remove_lines(struct source_file *file, const struct token *first,
                         const struct token *last)
{
    remove_lines(file, source_line_start(file, first->text), first, last);
}

const char *source_cut_statement(struct arena *arena, struct source_file *file,
                                 const struct token *first)
{
    const struct token *last = token_statement_end(first);
    const char *start = start_of_comments(first), *end = line_after(last);
    remove_lines(file, start, first, last);
    if (!end || start != source_line_start(file, start))
        return tokens_text(arena, first, last);
    start = skip_blanks(start);
    /* Line ends are added anew. */
    char *text = arena_format(arena, "%.*s", (int)(end - 1 - start), start), *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
    }
    *to = '\0';
    return text;
}
