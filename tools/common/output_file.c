#include "common/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/layout.h"

static char *folder_of(const char *path)
{
    return must_format("%.*s.", (int)(path_base(path) - path), path);
}

static bool same_inode(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool output_file_is_same(const char *one, const char *other)
{
    if (!one || !other)
        return false;
    char *one_folder = folder_of(one), *other_folder = folder_of(other);
    bool same = same_inode(one, other) || (strcmp(path_base(one), path_base(other)) == 0 &&
                                           same_inode(one_folder, other_folder));
    free(one_folder);
    free(other_folder);
    return same;
}

/* By its first bytes, so that a damaged trace or one of a newer format is spared too. */
static bool is_trace(const char *path)
{
    char start[sizeof TRACE_MAGIC - 1];
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool found =
        fread(start, sizeof start, 1, file) == 1 && memcmp(start, TRACE_MAGIC, sizeof start) == 0;
    fclose(file);
    return found;
}

static bool cannot_write(const char *name, int cause, struct error *error)
{
    return error_set(error, "cannot write %s: %s", name, strerror(cause ? cause : EIO));
}

bool output_file_check(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT)
            return cannot_write(path, errno, error);
        char *folder = folder_of(path);
        int cause = access(folder, W_OK | X_OK) == 0 ? 0 : errno;
        free(folder);
        return !cause || cannot_write(path, cause, error);
    }
    if (S_ISDIR(status.st_mode))
        return cannot_write(path, EISDIR, error);
    if (S_ISREG(status.st_mode) && is_trace(path))
        return error_set(error, "%s is a trace, and will not be overwritten; name another file",
                         path);
    return access(path, W_OK) == 0 || cannot_write(path, errno, error);
}

bool output_file_flush(FILE *out)
{
    if (fflush(out) == 0 && !ferror(out))
        return true;
    /* An earlier write may be the one that failed, so errno cannot tell. */
    int cause = errno;
    struct pollfd reader = {.fd = fileno(out), .events = POLLOUT};
    bool has_left = poll(&reader, 1, 0) == 1 && reader.revents & (POLLERR | POLLHUP);
    errno = cause;
    return has_left;
}

bool output_file_write_stream(FILE *out, const char *name, output_file_writer *write, void *context,
                              struct error *error)
{
    struct sigaction size_action;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &size_action);
    write(out, context);
    /* After a failure the stream may still hold bytes, and closing it would raise the signal. */
    if (!output_file_flush(out))
        return cannot_write(name, errno, error);
    sigaction(SIGXFSZ, &size_action, NULL);
    return true;
}

/* A new file that can take PATH's place; NULL if PATH is a device, a pipe or a link. */
static FILE *open_replacement(const char *path, const char *temporary)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) || status.st_nlink > 1))
        return NULL;
    FILE *file = fopen(temporary, "wx");
    if (file && exists) {
        int given = fchown(fileno(file), status.st_uid, status.st_gid);
        (void)given; /* only root may give a file away */
        fchmod(fileno(file), status.st_mode & 0777);
    }
    return file;
}

bool output_file_write_file(const char *path, output_file_writer *write, void *context,
                            struct error *error)
{
    if (!output_file_check(path, error))
        return false;
    char *temporary = must_format("%s.%ld.new", path, (long)getpid());
    FILE *file = open_replacement(path, temporary);
    bool replacing = file != NULL;
    if (!file)
        file = fopen(path, "w");

    bool written = file ? output_file_write_stream(file, path, write, context, error)
                        : cannot_write(path, errno, error);
    if (file && fclose(file) != 0 && errno != EPIPE && written)
        written = cannot_write(path, errno, error);
    if (replacing && written && rename(temporary, path) != 0)
        written = cannot_write(path, errno, error);
    if (replacing && !written)
        unlink(temporary);
    free(temporary);
    return written;
}
