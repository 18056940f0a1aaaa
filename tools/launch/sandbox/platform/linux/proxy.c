#include "launch/sandbox/platform/linux/proxy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/view.h"

/* Give the caller FD, as its descriptor NUMBER unless that is -1, and close it here. */
static long hand_over(const struct stop *stop, long fd, int flags, int number)
{
    if (fd < 0)
        return fd;
    struct seccomp_notif_addfd addition = {.id = stop->notice->id,
                                           .flags = number < 0 ? 0 : SECCOMP_ADDFD_FLAG_SETFD,
                                           .srcfd = (uint32_t)fd,
                                           .newfd = number < 0 ? 0 : (uint32_t)number,
                                           .newfd_flags = (uint32_t)flags & O_CLOEXEC};
    long theirs = ioctl(stop->sandbox->fd, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    int cause = errno;
    close((int)fd);
    errno = cause;
    return theirs;
}

static long fail(int error)
{
    errno = error;
    return -1;
}

/* ---- Calls on paths ---- */

static bool opens(const struct call *call)
{
    return call->kind == CHANGE_OPEN && call->form != FORM_TRUNCATE;
}

/* Opening a pipe or a device may block. */
bool proxy_can_call(const struct stop *stop, const char *path)
{
    struct stat file;
    return stop->call->form < FORM_POINTERS &&
           (!stop->call->source.text || stop->change.from.location != LOCATION_NO_FILE) &&
           (!opens(stop->call) || lstat(path, &file) != 0 || S_ISREG(file.st_mode) ||
            S_ISDIR(file.st_mode) || S_ISLNK(file.st_mode) || strcmp(path, "/dev/null") == 0);
}

static void set_path(long *arguments, struct path_arguments numbers, const char *path)
{
    if (numbers.base)
        arguments[numbers.base - 1] = AT_FDCWD;
    if (numbers.text)
        arguments[numbers.text - 1] = (long)path;
}

static long call_with(const struct stop *stop, struct answer answer, char *buffer, size_t size)
{
    const struct call *call = stop->call;
    /* The kernel hands over no descriptor that only names a file. */
    int flags = stop->change.flags;
    flags &= flags & O_PATH ? O_DIRECTORY : ~0;
    flags |= O_NOFOLLOW; /* each link has been followed, as the view has it */
    if (call->form == FORM_OPEN_HOW)
        return open(answer.path, flags, (mode_t)stop->how.mode);
    long arguments[COUNT_OF(stop->notice->data.args)];
    for (unsigned i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = (long)stop_argument(stop, i + 1);
    set_path(arguments, call->path, answer.path);
    set_path(arguments, call->source, answer.source);
    if (opens(call) && call->flags)
        arguments[call->flags - 1] = flags;
    if (buffer)
        arguments[call->buffer - 1] = (long)buffer;
    if (call->form == FORM_READLINK)
        arguments[call->buffer] = (long)size;
    return syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3],
                   arguments[4]);
}

long proxy_call(const struct stop *stop, struct answer answer, mode_t caller_umask)
{
    const struct call *call = stop->call;
    char buffer[PATH_MAX];
    uint64_t address = stop_argument(stop, call->buffer);
    size_t size = call->form == FORM_READLINK ? stop_argument(stop, call->buffer + 1U) : call->size;
    size = size < sizeof buffer ? size : sizeof buffer;
    bool fills = address && call->kind == CHANGE_NOTHING;
    int error = !address || fills ? 0
                : size            ? caller_read(stop->asker.task, address, buffer, size)
                                  : caller_read_path(stop->asker.task, address, buffer);
    if (error)
        return fail(error);
    mode_t own_umask = umask(caller_umask);
    long result = call_with(stop, answer, address ? buffer : NULL, size);
    umask(own_umask);
    if (result >= 0 && fills)
        error = caller_write(stop->asker.task, address, buffer, result ? (size_t)result : size);
    return error         ? fail(error)
           : opens(call) ? hand_over(stop, result, stop->change.flags, -1)
                         : result;
}

/* ---- Listings ---- */

struct listed {
    uint64_t inode;
    int64_t offset;
    uint16_t size;
    uint8_t type;
    char name[];
};

/* Returns the size of what is left of ENTRIES. */
static size_t sift(const struct journal *journal, const char *folder, char *entries, size_t size)
{
    size_t left = 0;
    for (size_t at = 0, step; at < size; at += step) {
        struct listed *entry = (struct listed *)(void *)(entries + at);
        char *name = must_format("%s/%s", folder[1] ? folder : "", entry->name);
        struct stat status = {.st_mode = DTTOIF(entry->type), .st_ino = entry->inode};
        step = entry->size;
        if (view_file(journal, name) == name || view_has(journal, name, &status)) {
            entry->type = (uint8_t)IFTODT(status.st_mode);
            entry->inode = status.st_ino;
            memmove(entries + left, entry, step);
            left += step;
        }
        free(name);
    }
    return left;
}

/* The caller's offset cannot be moved from here, so its descriptor is replaced by one that has. */
long proxy_list(const struct stop *stop, const char *folder)
{
    static _Alignas(struct listed) char entries[32 * 1024];
    int number = (int)stop_argument(stop, 1), flags;
    size_t room = (unsigned)stop_argument(stop, 3), left = 0;
    off_t offset;
    if (!caller_descriptor(stop->asker.task, number, &offset, &flags))
        return fail(EBADF);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long size = fd >= 0 && lseek(fd, offset, SEEK_SET) >= 0 ? 1 : -1;
    while (size > 0 && !left) {
        size = syscall(SYS_getdents64, fd, entries, room < sizeof entries ? room : sizeof entries);
        left = size > 0 ? sift(&stop->sandbox->journal, folder, entries, (size_t)size) : 0;
    }
    int error =
        size < 0 ? errno : caller_write(stop->asker.task, stop_argument(stop, 2), entries, left);
    if (error && fd >= 0)
        close(fd);
    return error ? fail(error) : hand_over(stop, fd, flags, number) < 0 ? -1 : (long)left;
}
