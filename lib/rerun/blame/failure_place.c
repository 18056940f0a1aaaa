#include "rerun/blame/failure_place.h"

#include <stdio.h>
#include <sys/stat.h>

#include "rerun/mask/compiled_in.h"
#include "trace/word_list.h"

enum {
    MOST_LINE_DIGITS = 5,
    MOST_TRIES = 32 /* each may search the whole program */
};

/* -1 if PATH is no file that can be read. */
static long count_lines(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return -1;
    long lines = 1;
    for (int byte; (byte = getc(file)) != EOF;)
        lines += byte == '\n';
    fclose(file);
    return lines;
}

/* Cargo names files from the workspace's root, which may be above the run's folder. */
static long lines_of_source(struct arena *arena, const struct image *image, const char *file)
{
    if (*file == '/')
        return count_lines(file);
    char *folder = arena_text(arena, image_folder(image->model->images.items[0]->record));
    long most = -1;
    for (char *slash = folder; slash;) {
        long lines = count_lines(arena_format(arena, "%s/%s", folder, file));
        most = lines > most ? lines : most;
        slash = strrchr(folder, '/');
        if (slash)
            *slash = '\0';
    }
    return most;
}

/* The sources may be elsewhere by now. Words before a path are then not taken for a part of it. */
static bool is_own_line(struct arena *arena, const struct image *image, const char *file, long line)
{
    long lines = lines_of_source(arena, image, file);
    if (lines >= 0 ? line > lines : strchr(file, ' ') != NULL)
        return false;
    bool is_script = image->host & HOST_PYTHON && strcmp(strrchr(file, '.'), ".py") == 0;
    return is_script ? lines >= 0 : is_compiled_in(image, file, NULL);
}

/* The line that follows a source file's ending at DOT, or 0. END gets where the ending ends. */
static long line_after(struct arena *arena, const char *dot, const char **end)
{
    static const char in_traceback[] = "\", line ";
    *end = dot + 1 + strspn(dot + 1, "abcdefghijklmnopqrstuvwxyz");
    const char *number = **end == ':'                      ? *end + 1
                         : starts_with(*end, in_traceback) ? *end + strlen(in_traceback)
                                                           : "";
    size_t digits = strspn(number, "0123456789");
    return digits && digits <= MOST_LINE_DIGITS &&
                   text_is_one_of(arena_format(arena, "%.*s", (int)(*end - dot), dot),
                                  ".rs .c .cc .cpp .cxx .h .hh .hpp .inc .m .mm .go .py")
               ? strtol(number, NULL, 10)
               : 0;
}

const char *failure_place(struct arena *arena, const struct image *image, const char *message)
{
    int tries = 0;
    for (const char *dot = message, *end; tries < MOST_TRIES && (dot = strchr(dot, '.')); dot++) {
        long line = line_after(arena, dot, &end);
        /* A path may have spaces in it, so each earlier word of the line may be its start. */
        for (const char *start = dot;
             line && tries < MOST_TRIES && start > message && start[-1] != '\n';) {
            start--;
            if (start > message && !strchr(" \t\n\"'([", start[-1]))
                continue;
            const char *file = arena_format(arena, "%.*s", (int)(end - start), start);
            tries++;
            if (is_own_line(arena, image, file, line))
                return arena_format(arena, "%s:%ld", file, line);
        }
    }
    return NULL;
}
