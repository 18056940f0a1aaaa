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

#include "launch/sandbox/request.h"
#include "launch/sandbox/trees.h"

/* A path, and what it was before any overlay hid that. */
struct place {
    const char *path;
    int fd;
};

typedef VEC(struct place) place_list;

struct walls {
    const struct mounts *mounts;
    bool is_privileged; /* it needed no user namespace */
    place_list folders; /* each gets an overlay */
    place_list passages;
    struct arena arena;
    struct error *error;
};

static bool fail(const struct walls *walls, const char *step)
{
    return error_set(walls->error, "cannot %s: %s", step, strerror(errno));
}

/* ---- Choosing the places ---- */

static bool can_overlay(const struct walls *walls, const char *folder)
{
    return *folder && access(folder, W_OK) == 0 && !mounts_lie_below(walls->mounts, folder);
}

/* The highest folder that will do, so that a rename between any two below it stays in one mount. */
static void add_folder(struct walls *walls, const char *given)
{
    char *folder = given && *given == '/' ? realpath(given, NULL) : NULL;
    bool is_new = folder && strcmp(folder, "/") != 0;
    VEC_EACH (other, walls->folders)
        is_new = is_new && !path_is_within(folder, other->path);
    const char *top = NULL;
    while (is_new && can_overlay(walls, folder)) {
        top = arena_text(&walls->arena, folder);
        *strrchr(folder, '/') = '\0';
    }
    if (top)
        VEC_PUSH(walls->folders, (struct place){top, -1});
    free(folder);
}

static void choose_folders(struct walls *walls, const struct process_request *request,
                           const char *working_folder)
{
    static const char *const temporary[] = {"/tmp", "/var/tmp", "/dev/shm"};
    static const char *const variables[] = {
        "HOME=", "TMPDIR=", "XDG_RUNTIME_DIR=", "CARGO_TARGET_DIR="};
    add_folder(walls, working_folder);
    for (size_t i = 0; i < COUNT_OF(temporary); i++)
        add_folder(walls, temporary[i]);
    for (char *const *entry = request->environment ? request->environment : environ; *entry;
         entry++) {
        for (size_t i = 0; i < COUNT_OF(variables); i++) {
            if (starts_with(*entry, variables[i]))
                add_folder(walls, *entry + strlen(variables[i]));
        }
    }
}

static void add_passage(struct walls *walls, const char *path)
{
    bool is_hidden = false;
    VEC_EACH (folder, walls->folders)
        is_hidden |= path && path_is_within(path, folder->path);
    VEC_EACH (other, walls->passages)
        is_hidden = is_hidden && strcmp(other->path, path) != 0;
    if (is_hidden)
        VEC_PUSH(walls->passages, (struct place){arena_text(&walls->arena, path), -1});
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
            add_passage(walls, path);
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

static bool unshare_as_same_user(struct walls *walls, int kinds)
{
    const char *user = arena_format(&walls->arena, "%u %u 1", geteuid(), geteuid());
    const char *group = arena_format(&walls->arena, "%u %u 1", getegid(), getegid());
    walls->is_privileged = unshare(kinds) == 0;
    if (!walls->is_privileged && unshare(CLONE_NEWUSER | kinds) != 0)
        return fail(walls, "make a user namespace");
    if (!walls->is_privileged &&
        !(write_file("/proc/self/setgroups", "deny") && write_file("/proc/self/uid_map", user) &&
          write_file("/proc/self/gid_map", group)))
        return fail(walls, "map the user into its namespace");
    /* Or the overlays would show on the machine itself. */
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 ||
           fail(walls, "make the mounts private");
}

static bool start_loopback(const struct walls *walls)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &loopback) == 0) ||
           fail(walls, "start the loopback device");
}

/* ---- Overlays ---- */

/* Memory is quicker, and keeps what tests write off the disk. An overlay needs extended
 * attributes, which tmpfs gives to ordinary users only from Linux 6.6. */
static bool enter_layers(const struct walls *walls, const char *layers)
{
    const char *attribute = walls->is_privileged ? "trusted.envrace" : "user.envrace";
    if (mount("envrace", layers, "tmpfs", 0, "mode=0700") == 0 &&
        setxattr(layers, attribute, "", 0, 0) != 0)
        umount2(layers, MNT_DETACH);
    return chdir(layers) == 0 || fail(walls, "enter the folder of the layers");
}

/* By its descriptor, a path needs no quoting. */
static const char *path_of(struct walls *walls, const struct place *place)
{
    return arena_format(&walls->arena, "/proc/self/fd/%d", place->fd);
}

static bool mount_overlay(struct walls *walls, const struct place *folder)
{
    const char *upper = arena_format(&walls->arena, "upper%d", folder->fd);
    const char *work = arena_format(&walls->arena, "work%d", folder->fd);
    struct stat status;
    if (fstat(folder->fd, &status) != 0 || mkdir(upper, 0) != 0 || mkdir(work, 0) != 0)
        return fail(walls, "make the layers of an overlay");
    /* The overlay's top takes these from the upper layer. Only root can give it another's name. */
    bool has_owner = chown(upper, status.st_uid, status.st_gid) == 0;
    chmod(upper, (status.st_mode & ALLPERMS) | (has_owner ? 0 : S_IRWXU));
    chmod(work, S_IRWXU);
    const char *options =
        arena_format(&walls->arena, "lowerdir=%s,upperdir=%s,workdir=%s,volatile,",
                     path_of(walls, folder), upper, work);
    /* With redirect_dir, a folder of the lower layer can be renamed. Only the real root gets it. */
    static const char *const flavours[] = {"redirect_dir=on", "userxattr"};
    for (size_t i = !walls->is_privileged; i < COUNT_OF(flavours); i++) {
        if (mount("envrace", folder->path, "overlay", 0,
                  arena_format(&walls->arena, "%s%s", options, flavours[i])) == 0)
            return true;
    }
    return fail(walls, "mount an overlay");
}

static void hold(place_list *places)
{
    VEC_EACH (place, *places)
        place->fd = open(place->path, O_PATH | O_CLOEXEC);
}

static bool build(struct walls *walls, const char *layers)
{
    hold(&walls->folders);
    hold(&walls->passages);
    if (!enter_layers(walls, layers))
        return false;
    /* One on a file system that can have none is left to the guard. */
    size_t mounted = 0;
    VEC_EACH (folder, walls->folders)
        mounted += mount_overlay(walls, folder);
    if (!mounted)
        return walls->folders.count ? false : error_set(walls->error, "no folder takes an overlay");
    VEC_EACH (passage, walls->passages) {
        if (mount(path_of(walls, passage), passage->path, NULL, MS_BIND, NULL) != 0 &&
            errno != ENOENT && passage->fd >= 0)
            return fail(walls, "pass a file through an overlay");
    }
    return true;
}

bool namespaces_enter(const struct process_request *request, const struct mounts *mounts,
                      const char *layers, struct error *error)
{
    const struct sandbox_request *sandbox = request->sandbox;
    struct walls walls = {.mounts = mounts, .error = error};
    char *folder = realpath(request->folder ? request->folder : ".", NULL);
    choose_folders(&walls, request, folder);
    for (size_t i = 0; i < SANDBOX_PASSAGES; i++)
        add_passage(&walls, sandbox->passages[i]);
    add_sockets(&walls);
    bool has_network = sandbox->world == WORLD_CLOSED;
    bool entered = unshare_as_same_user(&walls, CLONE_NEWNS | (has_network ? CLONE_NEWNET : 0)) &&
                   (!has_network || start_loopback(&walls)) && build(&walls, layers) &&
                   ((folder && chdir(folder) == 0) || fail(&walls, "enter the working folder"));
    free(folder);
    VEC_FREE(walls.folders);
    VEC_FREE(walls.passages);
    arena_free(&walls.arena);
    return entered;
}
