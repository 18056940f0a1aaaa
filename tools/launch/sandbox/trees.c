#include "launch/sandbox/trees.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 * 1024
};

static FILE *open_stream(const char *path, int flags)
{
    int fd = open(path, flags | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return fd < 0 ? NULL : fdopen(fd, flags == O_RDONLY ? "rb" : "wb");
}

bool file_copy(const char *from, const char *to)
{
    static char block[BLOCK_BYTES];
    FILE *in = open_stream(from, O_RDONLY);
    if (!in)
        return false;
    FILE *out = open_stream(to, O_WRONLY | O_CREAT | O_TRUNC);
    bool copied = out;
    for (size_t size; copied && (size = fread(block, 1, sizeof block, in));)
        copied = !*block && memcmp(block, block + 1, size - 1) == 0
                     ? fseeko(out, (off_t)size, SEEK_CUR) == 0
                     : fwrite(block, 1, size, out) == size;
    copied = copied && !ferror(in) && fflush(out) == 0 && ftruncate(fileno(out), ftello(out)) == 0;
    fclose(in);
    return out && fclose(out) == 0 && copied;
}

static bool have_equal_bytes(const char *one, const char *other)
{
    static char blocks[2][BLOCK_BYTES];
    FILE *files[] = {open_stream(one, O_RDONLY), open_stream(other, O_RDONLY)};
    bool are_equal = files[0] && files[1];
    for (size_t size = 1; are_equal && size;) {
        size = fread(blocks[0], 1, BLOCK_BYTES, files[0]);
        are_equal = fread(blocks[1], 1, BLOCK_BYTES, files[1]) == size &&
                    memcmp(blocks[0], blocks[1], size) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i])
            fclose(files[i]);
    }
    return are_equal;
}

bool files_are_equal(const char *one, const char *other)
{
    char targets[2][PATH_MAX];
    ssize_t size = readlink(one, targets[0], PATH_MAX);
    if (size >= 0)
        return readlink(other, targets[1], PATH_MAX) == size &&
               memcmp(targets[0], targets[1], (size_t)size) == 0;
    struct stat a, b;
    return lstat(one, &a) == 0 && lstat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           S_ISREG(b.st_mode) && a.st_size == b.st_size && have_equal_bytes(one, other);
}

bool folder_all(const char *folder, bool (*test)(void *context, const char *path), void *context)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool holds = true;
    for (const struct dirent *entry; holds && (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *path = must_format("%s/%s", strcmp(folder, "/") ? folder : "", entry->d_name);
        holds = test(context, path);
        free(path);
    }
    closedir(listing);
    return holds;
}

/* Always true, so that one file that stays does not save the rest. */
static bool remove_on_device(void *device, const char *path)
{
    struct stat status;
    if (remove(path) == 0 || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_dev != *(dev_t *)device)
        return true;
    chmod(path, S_IRWXU);
    folder_all(path, remove_on_device, device);
    rmdir(path);
    return true;
}

bool tree_remove(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        remove_on_device(&status.st_dev, path);
    return lstat(path, &status) != 0;
}

static bool move_into(void *folder, const char *path)
{
    char *to = must_format("%s/%s", (const char *)folder, path_base(path));
    bool is_moved = tree_move(path, to);
    free(to);
    return is_moved;
}

bool tree_move(const char *from, const char *to)
{
    struct stat status;
    return rename(from, to) == 0 ||
           (errno == EXDEV && lstat(from, &status) == 0 && S_ISDIR(status.st_mode) &&
            (rmdir(to) == 0 || errno == ENOENT) && mkdir(to, S_IRWXU) == 0 &&
            folder_all(from, move_into, (void *)to) && chmod(to, status.st_mode & ALLPERMS) == 0 &&
            rmdir(from) == 0);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return must_format("%.*s", slash ? (int)(slash - path) : 0, path);
}

int path_resolve(const char *path, bool follows_link, char resolved[PATH_MAX])
{
    char text[PATH_MAX], link[PATH_MAX] = "";
    struct stat status;
    if (snprintf(text, sizeof text, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (size_t end = strlen(text); end > 1 && text[end - 1] == '/'; end--)
        text[end - 1] = '\0';
    /* Where case does not matter, this also gives the last name its true spelling. */
    int missing = (follows_link ? stat : lstat)(text, &status) == 0 ? 0 : errno;
    if (!missing && !S_ISLNK(status.st_mode))
        return realpath(text, resolved) ? 0 : errno;
    if (missing && missing != ENOENT)
        return missing;
    bool dangles = follows_link && readlink(text, link, sizeof link - 1) > 0;
    char *name = strrchr(text, '/');
    *name++ = '\0';
    if (!realpath(*text ? text : "/", resolved))
        return errno;
    char *whole = *link == '/'
                      ? must_copy(link)
                      : must_format("%s/%s", resolved[1] ? resolved : "", dangles ? link : name);
    int error = dangles ? path_resolve(whole, true, resolved)
                : snprintf(resolved, PATH_MAX, "%s", whole) < PATH_MAX ? 0
                                                                       : ENAMETOOLONG;
    free(whole);
    return error;
}

bool path_ends_in_no_name(const char *path)
{
    size_t end = strlen(path), dots = 0;
    while (end && path[end - 1] == '/')
        end--;
    while (dots < end && path[end - dots - 1] == '.')
        dots++;
    return dots <= 2 && (dots == end || path[end - dots - 1] == '/');
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}
