#include "fix/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The functions here that return an int return 0 or an errno. */

static char *in_folder_of(const char *path, const char *name)
{
    return must_format("%.*s%s", (int)(path_base(path) - path), path, name);
}

/* One name for all of a folder's files, so that it is never too long. */
static char *draft_of(const char *path)
{
    return in_folder_of(path, ".envrace-fix.new");
}

static int write_range(int fd, const char *bytes, size_t from, size_t to)
{
    struct sigaction before;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    int cause = 0;
    while (from < to && !cause) {
        ssize_t written = pwrite(fd, bytes + from, to - from, (off_t)from);
        if (written > 0)
            from += (size_t)written;
        else
            cause = written ? errno : EIO;
    }
    sigaction(SIGXFSZ, &before, NULL);
    /* Some file systems tell of a full disk or a quota only now. */
    return cause || fsync(fd) == 0 || errno == EINVAL ? cause : errno;
}

static bool give_to(int fd, const struct stat *owner)
{
    struct stat own;
    return (fstat(fd, &own) == 0 && own.st_uid == owner->st_uid && own.st_gid == owner->st_gid) ||
           fchown(fd, owner->st_uid, owner->st_gid) == 0;
}

static void give_to_folders_owner(int fd, const char *path)
{
    char *folder = in_folder_of(path, ".");
    struct stat owner;
    if (geteuid() == 0 && stat(folder, &owner) == 0)
        give_to(fd, &owner);
    free(folder);
}

/* The new file takes the owner and the mode of MODEL, unless that is NULL. */
static int swap_in(const char *path, const struct stat *model, mode_t mode, const char *bytes,
                   size_t size)
{
    char *draft = draft_of(path);
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    int cause = fd < 0 ? errno : write_range(fd, bytes, 0, size);
    if (!cause && !model)
        give_to_folders_owner(fd, path);
    else if (!cause && (!give_to(fd, model) || fchmod(fd, model->st_mode & 07777) != 0))
        cause = errno;
    if (fd >= 0 && close(fd) != 0 && !cause)
        cause = errno;
    if (!cause && rename(draft, path) != 0)
        cause = errno;
    if (cause)
        unlink(draft);
    free(draft);
    return cause;
}

/* The end goes first: it alone needs room, and cutting it off again costs nothing. */
static int rewrite(const char *path, const char *old, const char *text)
{
    size_t old_size = strlen(old), size = strlen(text), shared = size < old_size ? size : old_size;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int cause = write_range(fd, text, shared, size);
    if (!cause && (cause = write_range(fd, text, 0, shared)))
        write_range(fd, old, 0, shared);
    if (ftruncate(fd, (off_t)(cause ? old_size : size)) != 0 && !cause)
        cause = errno;
    close(fd);
    return cause;
}

static int replace(const char *path, const char *old, const char *text)
{
    struct stat status;
    if (lstat(path, &status) != 0 || access(path, W_OK) != 0)
        return errno;
    if (S_ISLNK(status.st_mode) || status.st_nlink > 1)
        return rewrite(path, old, text);
    int cause = swap_in(path, &status, S_IRUSR | S_IWUSR, text, strlen(text));
    bool lacks_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    /* Taking a patch back makes a file shorter, and has to work on a full disk too. */
    return cause && (!lacks_room || strlen(text) <= strlen(old)) ? rewrite(path, old, text) : cause;
}

static bool explain(const char *path, int cause, struct error *error)
{
    return !cause || error_set(error, "cannot write %s: %s", path, strerror(cause));
}

bool whole_file_replace(const char *path, const char *old, const char *text, struct error *error)
{
    return explain(path, replace(path, old, text), error);
}

bool whole_file_create(const char *path, mode_t mode, const char *bytes, size_t size,
                       struct error *error)
{
    return explain(path, swap_in(path, NULL, mode, bytes, size), error);
}

bool whole_file_is_between(const char *found, const char *old, const char *text)
{
    size_t length = strlen(found), old_size = strlen(old), size = strlen(text);
    size_t longest = size > old_size ? size : old_size, at = 0;
    if (length < old_size || length > longest)
        return strcmp(found, text) == 0;
    /* The file's start is overwritten only after the file has grown to its full length. */
    while (length == longest && at < size && found[at] == text[at])
        at++;
    while (at < length && found[at] == (at < old_size ? old : text)[at])
        at++;
    return at == length;
}

void whole_file_tidy(const char *path)
{
    char *draft = draft_of(path);
    unlink(draft);
    free(draft);
}
