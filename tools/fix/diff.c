#include "fix/diff.h"

#include <string.h>
#include <unistd.h>

#include "common/output_file.h"
#include "fix/capture.h"

enum {
    DIFF_FOUND_CHANGES = 1
};

static size_t top_length(struct arena *arena, const char *root)
{
    for (size_t length = strlen(root); length; length--) {
        if ((!root[length] || root[length] == '/') &&
            access(arena_format(arena, "%.*s/.git", (int)length, root), F_OK) == 0)
            return length;
    }
    return strlen(root);
}

static void append(struct diff *diff, const char *text)
{
    for (; *text; text++)
        VEC_PUSH(diff->text, *text);
}

static void take_line(struct capture *capture, const char *line)
{
    struct diff *diff = capture->context;
    diff->added += *line == '+';
    diff->removed += *line == '-';
    append(diff, line);
}

static void write_text(FILE *out, void *text)
{
    fputs(*(const char **)text, out);
}

static bool add_file(struct diff *diff, const struct changed_file *file, const char *name,
                     const char *scratch, struct arena *arena, struct error *error)
{
    char *before = arena_format(arena, "%s/before", scratch);
    char *after = arena_format(arena, "%s/after", scratch);
    const char *texts[] = {file->source->text, file->text};
    if (!output_file_write_file(before, write_text, &texts[0], error) ||
        !output_file_write_file(after, write_text, &texts[1], error))
        return false;

    static char program[] = "diff", unified[] = "-u", label[] = "-L";
    /* A tab ends a name that has spaces in it. */
    const char *end = strchr(name, ' ') ? "\t" : "";
    char *arguments[] = {program, unified,
                         label,   arena_format(arena, "a/%s%s", name, end),
                         label,   arena_format(arena, "b/%s%s", name, end),
                         before,  after,
                         NULL};
    append(diff, arena_format(arena, "diff --git a/%s b/%s\n", name, name));
    struct capture capture = {
        .request = {.arguments = arguments}, .on_line = take_line, .context = diff};
    struct process_result result;
    if (!capture_run(&capture, &result, error))
        return false;
    if (result.status != DIFF_FOUND_CHANGES)
        return error_set(error, "diff ended with status %d on %s", result.status, name);
    diff->files++;
    diff->added--; /* the two lines of names */
    diff->removed--;
    return true;
}

bool diff_make(const struct patch *patch, const char *workspace_root, const char *scratch,
               struct diff *diff, struct error *error)
{
    struct arena arena = {0};
    bool made = true;
    VEC_EACH (file, patch->files) {
        const char *name = file->source->path + top_length(&arena, workspace_root) + 1;
        made = made && add_file(diff, file, name, scratch, &arena, error);
    }
    arena_free(&arena);
    return made;
}
