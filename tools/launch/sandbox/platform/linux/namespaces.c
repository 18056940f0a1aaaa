#include "launch/sandbox/platform/linux/namespaces.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Newer than some systems' headers. */
enum {
    CALL_MOUNT_SETATTR = 442,
    WITH_MOUNTS_BELOW = 0x8000
};

/* A file that is to show through an overlay, and what it was before that hid it. */
struct passage {
    const char *path;
    int fd;
};

struct walls {
    struct overlays *overlays;
    bool seals;
    VEC(struct passage) passages;
    VEC(const char *) own_mounts; /* these stay writable */
    struct arena arena;
    struct error *error;
};

static bool fail(const struct walls *walls, const char *step)
{
    return error_set(walls->error, "cannot %s: %s", step, strerror(errno));
}

/* ---- Passages ---- */

static void add_passage(struct walls *walls, const char *path, bool is_written)
{
    bool is_hidden = path && (overlays_find(walls->overlays, path) || (is_written && walls->seals));
    VEC_EACH (other, walls->passages)
        is_hidden = is_hidden && strcmp(other->path, path) != 0;
    int fd = is_hidden ? open(path, O_PATH | O_CLOEXEC) : -1;
    if (fd >= 0)
        VEC_PUSH(walls->passages, (struct passage){arena_text(&walls->arena, path), fd});
    if (fd >= 0 && is_written)
        VEC_PUSH(walls->own_mounts, path);
}

/* Through an overlay, a socket's name no longer leads to its server. */
static void add_sockets(struct walls *walls)
{
    FILE *file = fopen("/proc/net/unix", "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strstr(line, " /");
        char *path = name ? realpath(name + 1, NULL) : NULL;
        struct stat status;
        if (path && stat(path, &status) == 0 && S_ISSOCK(status.st_mode))
            add_passage(walls, path, false);
        free(path);
    }
    free(line);
    fclose(file);
}

/* ---- Namespaces ---- */

static bool write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && write(fd, text, strlen(text)) >= 0;
    if (written)
        close(fd);
    return written;
}

static bool unshare_as_same_user(struct walls *walls)
{
    const char *user = arena_format(&walls->arena, "%u %u 1", geteuid(), geteuid());
    const char *group = arena_format(&walls->arena, "%u %u 1", getegid(), getegid());
    walls->overlays->is_privileged = unshare(CLONE_NEWNS) == 0;
    if (!walls->overlays->is_privileged && unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        return errno == ENOSPC ? error_set(walls->error, "no more user namespaces are allowed")
                               : fail(walls, "make a user namespace");
    if (!walls->overlays->is_privileged &&
        !(write_file("/proc/self/setgroups", "deny") && write_file("/proc/self/uid_map", user) &&
          write_file("/proc/self/gid_map", group)))
        return fail(walls, "map the user into its namespace");
    /* With shared mounts, the overlays would show on the machine itself. */
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 ||
           fail(walls, "make the mounts private");
}

static bool unshare_network(const struct walls *walls)
{
    if (unshare(CLONE_NEWNET) != 0)
        return fail(walls, "make a network namespace");
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &loopback) == 0) ||
           fail(walls, "start the loopback device");
}

/* ---- Overlays ---- */

/* Memory is quicker, and keeps what tests write off the disk. An overlay needs extended
 * attributes, which tmpfs has only from Linux 6.6. */
static bool enter_layers(const struct walls *walls, const char *layers)
{
    if (mount("envrace", layers, "tmpfs", 0, "mode=0700") == 0 &&
        setxattr(layers, "user.envrace", "", 0, 0) != 0)
        umount2(layers, MNT_DETACH);
    walls->overlays->layers = open(layers, O_PATH | O_CLOEXEC);
    return chdir(layers) == 0 || fail(walls, "enter the folder of the layers");
}

/* By its descriptor, a path needs no quoting. */
static const char *path_of(struct walls *walls, int fd)
{
    return arena_format(&walls->arena, "/proc/self/fd/%d", fd);
}

static bool mount_overlay(struct walls *walls, size_t index)
{
    const char *folder = walls->overlays->folders.items[index];
    int lower = open(folder, O_PATH | O_CLOEXEC);
    const char *upper = arena_format(&walls->arena, UPPER_LAYER_NAME, (int)getpid(), index);
    const char *work = arena_format(&walls->arena, "%s-work", upper);
    struct stat status;
    if (lower < 0 || fstat(lower, &status) != 0 || mkdir(upper, 0) != 0 || mkdir(work, 0) != 0)
        return fail(walls, "make the layers of an overlay");
    /* The overlay's top takes these from the upper layer. Only root can give it another's name. */
    bool has_owner = chown(upper, status.st_uid, status.st_gid) == 0;
    chmod(upper, (status.st_mode & ALLPERMS) | (has_owner ? 0 : S_IRWXU));
    chmod(work, S_IRWXU);
    const char *options =
        arena_format(&walls->arena, "lowerdir=%s,upperdir=%s,workdir=%s,volatile,userxattr",
                     path_of(walls, lower), upper, work);
    if (mount("envrace", folder, "overlay", 0, options) != 0)
        return fail(walls, "mount an overlay");
    VEC_PUSH(walls->own_mounts, folder);
    return true;
}

static bool set_read_only(const char *path, bool is_read_only)
{
    uint64_t change[] = {is_read_only, !is_read_only, 0, 0}; /* a struct mount_attr */
    return syscall(CALL_MOUNT_SETATTR, AT_FDCWD, path, is_read_only ? WITH_MOUNTS_BELOW : 0, change,
                   sizeof change) == 0;
}

static bool seal(const struct walls *walls)
{
    bool is_sealed = set_read_only("/", true);
    VEC_EACH (path, walls->own_mounts)
        is_sealed = is_sealed && set_read_only(*path, false);
    if (is_sealed)
        set_read_only("/proc", false); /* for a test that makes namespaces of its own */
    return is_sealed || fail(walls, "make the other mounts read-only");
}

static bool build(struct walls *walls, const struct sandbox_request *sandbox, const char *layers)
{
    for (size_t i = 0; i < SANDBOX_PASSAGES; i++)
        add_passage(walls, sandbox->passages[i], true);
    add_passage(walls, walls->seals ? layers : NULL, true);
    if (!enter_layers(walls, layers))
        return false;
    /* A folder on a file system that takes no overlay is left to the guard. */
    size_t mounted = 0;
    error_set(walls->error, "no folder can take an overlay");
    for (size_t i = 0; i < walls->overlays->folders.count; i++)
        mounted += mount_overlay(walls, i);
    VEC_EACH (passage, walls->passages) {
        if (mount(path_of(walls, passage->fd), passage->path, NULL, MS_BIND, NULL) != 0 &&
            errno != ENOENT)
            return fail(walls, "pass a file through an overlay");
    }
    return mounted;
}

bool namespaces_enter(const struct process_request *request, struct overlays *overlays,
                      const char *layers, bool seals, struct error *error)
{
    struct walls walls = {.overlays = overlays, .seals = seals, .error = error};
    char *folder = realpath(request->folder ? request->folder : ".", NULL);
    bool entered = unshare_as_same_user(&walls);
    if (entered) /* while the network, and so the list of its sockets, is still the machine's */
        add_sockets(&walls);
    entered = entered && (request->sandbox->world != WORLD_CLOSED || unshare_network(&walls)) &&
              build(&walls, request->sandbox, layers) && (!seals || seal(&walls)) &&
              ((folder && chdir(folder) == 0) || fail(&walls, "enter the working folder"));
    free(folder);
    VEC_FREE(walls.passages);
    VEC_FREE(walls.own_mounts);
    arena_free(&walls.arena);
    return entered;
}
