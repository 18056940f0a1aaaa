#include "fix/journal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fix/whole_file.h"

/* The file is a row of these for each source, each ended by a NUL, which no source holds. */
enum field {
    FIELD_PATH, /* from the root */
    FIELD_ORIGINAL,
    FIELD_BEFORE,
    FIELD_AFTER,
    FIELD_COUNT
};

static char *journal_path(const char *root)
{
    return must_format("%s/.envrace-fix.journal", root);
}

bool journal_write(const char *root, const journal_entries *entries, struct error *error)
{
    VEC(char) bytes = {0};
    VEC_EACH (entry, *entries) {
        const char *fields[FIELD_COUNT] = {entry->source->path + strlen(root) + 1,
                                           entry->source->text, entry->before, entry->after};
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            for (const char *at = fields[i]; *at; at++)
                VEC_PUSH(bytes, *at);
            VEC_PUSH(bytes, '\0');
        }
    }
    char *path = journal_path(root);
    bool written = whole_file_create(path, S_IRUSR | S_IWUSR, bytes.items, bytes.count, error);
    free(path);
    VEC_FREE(bytes);
    return written;
}

static bool is_own_work(const char *found, char *const *fields)
{
    const char *original = fields[FIELD_ORIGINAL], *before = fields[FIELD_BEFORE],
               *after = fields[FIELD_AFTER];
    return whole_file_is_between(found, before, after) ||
           whole_file_is_between(found, before, original) ||
           whole_file_is_between(found, after, original);
}

static bool restore(const char *root, char *const *fields, size_t *restored, struct error *error)
{
    char *named = must_format("%s/%s", root, fields[FIELD_PATH]), *path = realpath(named, NULL);
    bool is_within = path && starts_with(path, root) && path[strlen(root)] == '/';
    char *found = is_within ? source_read(path) : NULL;
    bool done = true;
    if (is_within)
        whole_file_tidy(path);
    if (found && strcmp(found, fields[FIELD_ORIGINAL]) != 0 && is_own_work(found, fields)) {
        done = whole_file_replace(path, found, fields[FIELD_ORIGINAL], error);
        *restored += done;
    }
    free(found);
    free(path);
    free(named);
    return done;
}

static bool read_row(FILE *file, char **fields, size_t *rooms)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        ssize_t size = getdelim(&fields[i], &rooms[i], '\0', file);
        if (size <= 0 || fields[i][size - 1])
            return false;
    }
    return true;
}

bool journal_take_back(const char *root, size_t *restored, struct error *error)
{
    char *path = journal_path(root), *fields[FIELD_COUNT] = {0};
    size_t rooms[FIELD_COUNT] = {0};
    whole_file_tidy(path);
    FILE *file = fopen(path, "rb");
    bool done =
        file || errno == ENOENT || error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (file) {
        while (read_row(file, fields, rooms))
            done &= restore(root, fields, restored, error);
        fclose(file);
        done = done && journal_remove(root, error);
    }
    for (size_t i = 0; i < FIELD_COUNT; i++)
        free(fields[i]);
    free(path);
    return done;
}

bool journal_remove(const char *root, struct error *error)
{
    char *path = journal_path(root);
    bool removed = access(path, F_OK) != 0 || unlink(path) == 0 ||
                   error_set(error, "cannot remove %s: %s", path, strerror(errno));
    free(path);
    return removed;
}
