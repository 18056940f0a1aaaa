#include "launch/sandbox/platform/linux/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/platform/linux/calls.h"

/* From Linux 6.6, the caller and this process can hand their CPU straight to each other. */
#define SET_LISTENER_FLAGS _IOW(SECCOMP_IOC_MAGIC, 4, uint64_t)
enum {
    LISTENER_SYNC_WAKE_UP = 1
};

/* A call that waits for its answer. */
struct stop {
    struct change change; /* first, for actor_of() */
    const struct sandbox *sandbox;
    const struct seccomp_notif *notice;
    const struct call *call;
    pid_t thread;
    struct target path;
    struct target source;
    bool uses_working_folder;
};

static const struct answer go_on = {ANSWER_GO_ON, 0, NULL};

static uint64_t argument(const struct stop *stop, unsigned number)
{
    return number ? stop->notice->data.args[number - 1] : 0;
}

static uint64_t actor_of(const struct change *change)
{
    const struct stop *stop = (const struct stop *)change;
    struct caller_status status;
    pid_t command = stop->sandbox->command;
    for (pid_t id = stop->thread; caller_status(id, &status); id = status.parent) {
        if (status.process == command || status.parent == command)
            return (uint64_t)(status.process == command ? id : status.process);
    }
    return 0;
}

/* ---- Reading the call ---- */

static int read_socket_name(const struct stop *stop, char text[PATH_MAX])
{
    struct sockaddr_un name = {0};
    size_t size = (socklen_t)argument(stop, stop->call->path.text + 1U);
    int error = caller_read(stop->thread, argument(stop, stop->call->path.text), &name,
                            size < sizeof name ? size : sizeof name);
    snprintf(text, PATH_MAX, "%.*s", name.sun_family == AF_UNIX ? (int)sizeof name.sun_path : 0,
             name.sun_path);
    return error;
}

static int read_path(struct stop *stop, struct path_arguments numbers, bool follows_link,
                     struct target *target)
{
    char text[PATH_MAX] = "";
    int base = numbers.base ? (int)argument(stop, numbers.base) : AT_FDCWD;
    uint64_t address = argument(stop, numbers.text);
    int error = stop->call->form == FORM_SOCKET_NAME ? read_socket_name(stop, text)
                : address                            ? caller_read_path(stop->thread, address, text)
                                                     : 0;
    if (error || (!*text && !numbers.base))
        return error; /* it names no file */
    stop->uses_working_folder |= base == AT_FDCWD && *text && *text != '/';
    return caller_resolve(stop->thread, base, text, follows_link, &stop->sandbox->watch->mounts,
                          target);
}

static int read_flags(const struct stop *stop, uint64_t *flags)
{
    enum call_form form = stop->call->form;
    *flags = form == FORM_CREAT      ? O_WRONLY | O_CREAT | O_TRUNC
             : form == FORM_TRUNCATE ? O_WRONLY
                                     : argument(stop, stop->call->flags);
    return form == FORM_OPEN_HOW ? caller_read(stop->thread, *flags, flags, sizeof *flags) : 0;
}

/* Fill in the change. Its path stays NULL if the call can change no file. */
static int read_change(struct stop *stop)
{
    const struct call *call = stop->call;
    struct change *change = &stop->change;
    uint64_t flags;
    int error = read_flags(stop, &flags);
    bool follows_link = false;
    if (call->kind == CHANGE_OPEN) {
        if (!(flags & (O_ACCMODE | O_CREAT | O_TRUNC)) || flags & (O_PATH | O_DIRECTORY))
            return error;
        change->flags = (int)flags;
        follows_link = !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
    } else if (call->kind == CHANGE_MODE || call->kind == CHANGE_ATTRIBUTES) {
        follows_link = !call->stops_at_link && !(flags & AT_SYMLINK_NOFOLLOW);
    } else if (call->kind == CHANGE_UNLINK && flags & AT_REMOVEDIR) {
        change->kind = CHANGE_RMDIR;
    } else if (call->kind == CHANGE_RENAME) {
        change->kind = flags & RENAME_EXCHANGE ? CHANGE_EXCHANGE : CHANGE_RENAME;
        change->flags = flags & RENAME_NOREPLACE ? O_EXCL : 0;
    }
    error = error ? error : read_path(stop, call->path, follows_link, &stop->path);
    if (!error && call->source.text)
        error = read_path(stop, call->source,
                          call->kind == CHANGE_LINK && flags & AT_SYMLINK_FOLLOW, &stop->source);
    return error ? error
                 : target_aim(change, &stop->path, call->source.text ? &stop->source : NULL);
}

/* In this process's own namespace, a real folder would come to lie in one that is to be removed. */
static struct answer answer_mount(const struct stop *stop)
{
    char path[64];
    struct stat own, callers;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", (int)stop->thread);
    bool is_private = stat(path, &callers) == 0 && stat("/proc/self/ns/mnt", &own) == 0 &&
                      own.st_ino != callers.st_ino;
    return is_private ? go_on : (struct answer){ANSWER_RETURN, EPERM, NULL};
}

/* ---- Making the call in the caller's place ---- */

static void set_path(long *arguments, struct path_arguments numbers, const char *path)
{
    if (numbers.base)
        arguments[numbers.base - 1] = AT_FDCWD;
    if (numbers.text)
        arguments[numbers.text - 1] = (long)path;
}

static long hand_over(const struct stop *stop, long fd)
{
    if (fd < 0)
        return fd;
    struct seccomp_notif_addfd addition = {.id = stop->notice->id,
                                           .srcfd = (uint32_t)fd,
                                           .newfd_flags = (uint32_t)stop->change.flags & O_CLOEXEC};
    long theirs = ioctl(stop->sandbox->fd, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    int cause = errno;
    close((int)fd);
    errno = cause;
    return theirs;
}

static long make_call(const struct stop *stop, const char *path, mode_t mask)
{
    const struct call *call = stop->call;
    if (call->form == FORM_OPEN_HOW)
        return hand_over(stop, open(path, stop->change.flags & ~(O_CREAT | O_EXCL)));
    long arguments[COUNT_OF(stop->notice->data.args)];
    for (unsigned i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = (long)argument(stop, i + 1);
    set_path(arguments, call->path, path);
    set_path(arguments, call->source, stop->source.path);
    if (call->kind == CHANGE_OPEN && call->flags && path != stop->path.path)
        arguments[call->flags - 1] &= ~O_EXCL; /* a stand-in is there already */
    mask = umask(mask);
    long result =
        syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
    umask(mask);
    return call->kind == CHANGE_OPEN && call->form != FORM_TRUNCATE ? hand_over(stop, result)
                                                                    : result;
}

/* Another thread could change the working folder between this answer and the call, which is just
 * what some races do. Opening anything but a regular file may block. */
static bool must_pin_path(const struct stop *stop, struct caller_status *status)
{
    struct stat file;
    enum call_form form = stop->call->form;
    return stop->change.path && !stop->change.is_layered && stop->uses_working_folder &&
           (form == FORM_PLAIN || form == FORM_CREAT || form == FORM_TRUNCATE) &&
           (stop->change.source || !stop->call->source.text) &&
           (stop->change.kind != CHANGE_OPEN || lstat(stop->path.path, &file) != 0 ||
            S_ISREG(file.st_mode)) &&
           caller_status(stop->thread, status) && status->threads > 1 && status->user == getuid();
}

static struct seccomp_notif_resp respond(const struct stop *stop, struct answer answer)
{
    struct seccomp_notif_resp response = {.id = stop->notice->id, .error = -answer.error};
    struct caller_status status = {0};
    if (answer.kind == ANSWER_GO_ON && !must_pin_path(stop, &status)) {
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    } else if (answer.kind != ANSWER_RETURN) {
        response.val =
            make_call(stop, answer.stand_in ? answer.stand_in : stop->path.path, status.umask);
        response.error = response.val < 0 ? -errno : 0;
    }
    return response;
}

static struct answer decide(struct sandbox *sandbox, struct stop *stop)
{
    if (stop->call->form == FORM_MOUNT)
        return answer_mount(stop);
    int error = read_change(stop);
    struct deed *misfit = &sandbox->report.misfit;
    if (stop->change.path && !misfit->time &&
        overlays_refuse(&sandbox->watch->overlays, &stop->change)) {
        *misfit = guard_deed(&stop->change);
        /* Without a living command, its number may be another process's. */
        if (sandbox->journal.request->ends_at_misfit && misfit->actor)
            kill(sandbox->command, SIGKILL);
    }
    if (error)
        return (struct answer){ANSWER_RETURN, error, NULL};
    return stop->change.path ? guard_answer(&sandbox->journal, &stop->change) : go_on;
}

static void serve(struct sandbox *sandbox)
{
    /* It also reads as ready once nobody is left to call, and then the next step would block. */
    struct pollfd listener = {.fd = sandbox->fd, .events = POLLIN};
    if (poll(&listener, 1, 0) > 0 && listener.revents & POLLHUP)
        sandbox->fd = -1;
    struct seccomp_notif notice = {0};
    if (listener.revents != POLLIN || ioctl(sandbox->fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return;
    const struct call *call = call_numbered(notice.data.nr);
    struct stop stop = {.change = {.kind = call->kind, .actor = actor_of},
                        .sandbox = sandbox,
                        .notice = &notice,
                        .call = call,
                        .thread = (pid_t)notice.pid,
                        .path.location = LOCATION_NO_FILE,
                        .source.location = LOCATION_NO_FILE};
    stop.change.mode = (mode_t)argument(&stop, call->mode);
    struct seccomp_notif_resp response = respond(&stop, decide(sandbox, &stop));
    ioctl(sandbox->fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void watch_start(struct sandbox *sandbox, int listener)
{
    sandbox->fd = listener;
    sandbox->serve = serve;
    ioctl(listener, SET_LISTENER_FLAGS, (uint64_t)LISTENER_SYNC_WAKE_UP);
}
