#include "patch/source_file.h"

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
    return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->number, b->number);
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

const char *source_indent(struct arena *arena, const struct source_file *file, const char *at)
{
    while (at > file->text && at[-1] != '\n')
        at--;
    return arena_format(arena, "%.*s", (int)strspn(at, " \t"), at);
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
