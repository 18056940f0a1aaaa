#include "launch/sandbox/platform/linux/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    MOST_LINKS = 40,
    PROC_PATH_BYTES = 64,
    PROC_TEXT_BYTES = 4096,
    PROC_ROOT_INODE = 1
};

int caller_read(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv(thread, &local, 1, &remote, 1, 0);
    return got == (ssize_t)size ? 0 : got < 0 ? errno : EFAULT;
}

int caller_write(pid_t thread, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t put = process_vm_writev(thread, &local, 1, &remote, 1, 0);
    return put == (ssize_t)size ? 0 : put < 0 ? errno : EFAULT;
}

int caller_read_path(pid_t thread, uint64_t address, char path[PATH_MAX])
{
    for (size_t done = 0, size; done < PATH_MAX; done += size) {
        size = SMALLEST_PAGE - (size_t)((address + done) % SMALLEST_PAGE);
        size = size < PATH_MAX - done ? size : PATH_MAX - done;
        int error = caller_read(thread, address + done, path + done, size);
        if (error || memchr(path + done, '\0', size))
            return error;
    }
    return ENAMETOOLONG;
}

static long field(const char *text, const char *name, int base)
{
    const char *line = strstr(text, name);
    return line ? strtol(line + strlen(name), NULL, base) : 0;
}

/* TEXT, a path, becomes what is there. */
static bool read_in_place(char text[PROC_TEXT_BYTES])
{
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, PROC_TEXT_BYTES - 1);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool caller_descriptor(pid_t thread, int fd, off_t *offset, int *flags)
{
    char text[PROC_TEXT_BYTES];
    snprintf(text, sizeof text, "/proc/%d/fdinfo/%d", (int)thread, fd);
    bool is_read = read_in_place(text);
    *offset = field(text, "pos:", 10);
    *flags = (int)field(text, "\nflags:", 8);
    return is_read;
}

bool caller_status(pid_t thread, struct caller_status *status)
{
    char text[PROC_TEXT_BYTES];
    snprintf(text, sizeof text, "/proc/%d/status", (int)thread);
    bool is_read = read_in_place(text);
    *status =
        (struct caller_status){(pid_t)field(text, "\nTgid:", 10), (pid_t)field(text, "\nPPid:", 10),
                               (uid_t)field(text, "\nUid:", 10), (mode_t)field(text, "\nUmask:", 8),
                               field(text, "\nThreads:", 10)};
    return is_read;
}

/* ---- Paths ---- */

/* The kernel would follow links from this process's root, and take /proc/self for this process. */
struct walk {
    pid_t thread;
    int at;           /* the file reached so far */
    const char *name; /* set if the last name does not exist */
    char text[2 * PATH_MAX];
    int links;
    bool is_itself; /* the last step was a descriptor's link */
};

static int move_to(struct walk *walk, int fd)
{
    if (fd < 0)
        return errno;
    if (walk->at >= 0)
        close(walk->at);
    walk->at = fd;
    return 0;
}

void caller_start(pid_t thread, int base, const char *text, char link[CALLER_LINK_BYTES])
{
    if (*text == '/' || base == AT_FDCWD)
        snprintf(link, CALLER_LINK_BYTES, "/proc/%d/%s", (int)thread,
                 *text == '/' ? "root" : "cwd");
    else
        snprintf(link, CALLER_LINK_BYTES, "/proc/%d/fd/%d", (int)thread, base);
}

static int start_at(struct walk *walk, int base, const char *text)
{
    char link[CALLER_LINK_BYTES];
    caller_start(walk->thread, base, text, link);
    int error = move_to(walk, open(link, O_PATH | O_CLOEXEC));
    return error == ENOENT && *text != '/' && base != AT_FDCWD ? EBADF : error;
}

/* NAME is a link in walk->at, and *REST is what follows it. Either is moved on. */
static int follow(struct walk *walk, const char *name, char **rest)
{
    struct statfs system;
    struct stat folder;
    if (++walk->links > MOST_LINKS)
        return ELOOP;
    if (fstatfs(walk->at, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
        if (strcmp(name, "self") == 0 || strcmp(name, "thread-self") == 0) {
            char own[PROC_PATH_BYTES];
            snprintf(own, sizeof own, "/proc/%d", (int)walk->thread);
            return move_to(walk, open(own, O_PATH | O_CLOEXEC));
        }
        walk->is_itself = fstat(walk->at, &folder) == 0 && folder.st_ino != PROC_ROOT_INODE;
        if (walk->is_itself)
            return move_to(walk, openat(walk->at, name, O_PATH | O_CLOEXEC));
    }
    char text[sizeof walk->text];
    ssize_t size = readlinkat(walk->at, name, text, PATH_MAX);
    if (size < 0)
        return errno;
    size_t room = sizeof text - (size_t)size;
    if ((size_t)snprintf(text + size, room, "%s%s", *rest ? "/" : "", *rest ? *rest : "") >= room)
        return ENAMETOOLONG;
    *rest = memcpy(walk->text, text, strlen(text) + 1);
    return *text == '/' ? start_at(walk, AT_FDCWD, text) : 0;
}

/* Most paths have no link above their last name, and the kernel walks those in one call. Returns
 * what is left to walk. */
static char *skip_folders(struct walk *walk)
{
    char *folders = walk->text + strspn(walk->text, "/"), *slash = strrchr(folders, '/');
    if (!slash || !slash[1])
        return walk->text;
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS};
    *slash = '\0';
    int error = move_to(walk, (int)syscall(SYS_openat2, walk->at, folders, &how, sizeof how));
    *slash = '/';
    return error ? walk->text : slash + 1;
}

static int walk_to_end(struct walk *walk, bool follows_link)
{
    int error = 0;
    for (char *rest = skip_folders(walk), *name; !error && (name = strsep(&rest, "/"));) {
        if (!*name)
            continue;
        walk->is_itself = false;
        bool is_last = !rest || !rest[strspn(rest, "/")];
        int next = openat(walk->at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        if (next < 0 && errno == ENOENT && is_last) {
            walk->name = name;
        } else if (next >= 0 && (follows_link || !is_last) && fstat(next, &status) == 0 &&
                   S_ISLNK(status.st_mode)) {
            close(next);
            error = follow(walk, name, &rest);
        } else {
            error = move_to(walk, next);
        }
    }
    return error;
}

static bool holds_no_files(const struct statfs *system)
{
    return system->f_type == PROC_SUPER_MAGIC || system->f_type == SYSFS_MAGIC ||
           system->f_type == CGROUP_SUPER_MAGIC || system->f_type == CGROUP2_SUPER_MAGIC ||
           system->f_type == DEVPTS_SUPER_MAGIC;
}

static bool is_read_only(const struct statfs *system, const char *path, const struct mounts *mounts)
{
    struct statfs own;
    return system->f_flags & ST_RDONLY &&
           (!mounts->are_sealed || (statfs(path, &own) == 0 && own.f_flags & ST_RDONLY));
}

static bool is_private(const struct statfs *system, dev_t device, const struct mounts *mounts)
{
    return (system->f_type == OVERLAYFS_SUPER_MAGIC || system->f_type == TMPFS_MAGIC) &&
           !mounts_have_device(mounts, device);
}

/* A real file that this process does not find at its path, as behind a bind mount, is refused. */
static int locate(const struct walk *walk, const struct mounts *mounts, struct target *target)
{
    char link[PROC_PATH_BYTES];
    snprintf(link, sizeof link, "/proc/self/fd/%d", walk->at);
    ssize_t size = readlink(link, target->path, PATH_MAX - 1);
    struct stat status, real;
    struct statfs system;
    if (size < 0 || fstat(walk->at, &status) != 0 || fstatfs(walk->at, &system) != 0)
        return errno;
    target->path[size] = '\0';
    bool is_file = *target->path == '/' && !holds_no_files(&system) &&
                   !is_read_only(&system, target->path, mounts);
    if (is_file && lstat(target->path, &real) == 0 && real.st_dev == status.st_dev &&
        real.st_ino == status.st_ino)
        target->location = LOCATION_REAL;
    else if (is_file && is_private(&system, status.st_dev, mounts))
        target->location = LOCATION_LAYERED;
    else if (!is_file || !status.st_nlink || S_ISCHR(status.st_mode))
        target->location = LOCATION_NO_FILE;
    else
        return EACCES;
    return 0;
}

static int resolve_once(pid_t thread, int base, const char *text, bool follows_link,
                        const struct mounts *mounts, struct target *target)
{
    struct walk walk = {.thread = thread, .at = -1};
    memcpy(walk.text, text, strlen(text) + 1);
    int error = start_at(&walk, base, walk.text);
    error = error ? error : walk_to_end(&walk, follows_link);
    error = error ? error : locate(&walk, mounts, target);
    if (walk.at >= 0)
        close(walk.at);
    target->is_itself |= walk.is_itself;
    if (error || !walk.name)
        return error;
    size_t length = strcmp(target->path, "/") ? strlen(target->path) : 0, room = PATH_MAX - length;
    bool fits = (size_t)snprintf(target->path + length, room, "/%s", walk.name) < room;
    return fits ? 0 : ENAMETOOLONG;
}

int caller_resolve(pid_t thread, int base, const char *text, bool follows_link,
                   const struct mounts *mounts, struct target *target)
{
    /* A call that was answered just before may have replaced or removed the file meanwhile. */
    int error = resolve_once(thread, base, text, follows_link, mounts, target);
    if (error == EACCES || (!error && target->location == LOCATION_NO_FILE))
        error = resolve_once(thread, base, text, follows_link, mounts, target);
    return error;
}
