#include "fix/mirror.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fix/whole_file.h"

/* PLACE stands for REAL, which ends in a slash. One that cannot be listed just stays empty. */
static bool unfold(const char *place, const char *real, struct error *error)
{
    struct stat status;
    if (lstat(place, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    unlink(place);
    bool made = mkdir(place, S_IRWXU) == 0;
    struct arena arena = {0};
    DIR *listing = made ? opendir(real) : NULL;
    for (const struct dirent *entry; made && listing && (entry = readdir(listing));) {
        made = symlink(arena_format(&arena, "%s%s", real, entry->d_name),
                       arena_format(&arena, "%s/%s", place, entry->d_name)) == 0 ||
               errno == EEXIST; /* `.` and `..` */
    }
    if (!made)
        error_set(error, "cannot make %s: %s", place, strerror(errno));
    if (listing)
        closedir(listing);
    arena_free(&arena);
    return made;
}

bool mirror_add(const char *top, const char *path, const char *text, struct error *error)
{
    struct arena arena = {0};
    bool made = true;
    for (const char *slash = path; made && slash; slash = strchr(slash + 1, '/')) {
        int length = (int)(slash - path);
        made = unfold(arena_format(&arena, "%s%.*s", top, length, path),
                      arena_format(&arena, "%.*s/", length, path), error);
    }
    made = made && whole_file_create(arena_format(&arena, "%s%s", top, path), S_IRUSR | S_IWUSR,
                                     text, strlen(text), error);
    arena_free(&arena);
    return made;
}
