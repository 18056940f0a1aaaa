#include "launch/sandbox/platform/linux/stop.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/platform/linux/new_folders.h"
#include "launch/sandbox/view.h"

static uint64_t actor_of(const struct change *change)
{
    const struct stop *stop = (const struct stop *)change;
    struct caller_status status;
    pid_t command = stop->sandbox->command;
    for (pid_t id = stop->asker.task; caller_status(id, &status); id = status.parent) {
        if (status.process == command || status.parent == command)
            return (uint64_t)(status.process == command ? id : status.process);
    }
    return 0;
}

static int read_address(struct stop *stop, char text[PATH_MAX])
{
    union {
        struct sockaddr_un local;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {0};
    size_t size = (socklen_t)stop_argument(stop, stop->call->path.text + 1U);
    int error = caller_read(stop->asker.task, stop_argument(stop, stop->call->path.text), &address,
                            size < sizeof address ? size : sizeof address);
    sa_family_t family = address.local.sun_family;
    if (family == AF_UNIX) {
        snprintf(text, PATH_MAX, "%.*s", (int)sizeof address.local.sun_path,
                 address.local.sun_path);
        stop->address = *text ? ADDRESS_PATH : ADDRESS_OTHER;
    } else if (family == AF_INET || family == AF_INET6) {
        bool is_four = family == AF_INET;
        bool is_local = is_four ? ntohl(address.four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                : IN6_IS_ADDR_LOOPBACK(&address.six.sin6_addr);
        stop->port = ntohs(is_four ? address.four.sin_port : address.six.sin6_port);
        stop->address = !stop->port ? ADDRESS_ANY_PORT
                        : is_local  ? ADDRESS_LOCAL_PORT
                                    : ADDRESS_OTHER;
    } else if (error || (family != AF_NETLINK && family != AF_UNSPEC)) {
        stop->address = ADDRESS_OTHER;
    }
    /* A process whose memory cannot be read may still connect. */
    return stop->change.kind == CHANGE_NOTHING ? 0 : error;
}

static int read_path(struct stop *stop, struct path_arguments numbers, bool follows_link,
                     struct target *target)
{
    char *text = stop->text;
    int base = numbers.base ? (int)stop_argument(stop, numbers.base) : AT_FDCWD;
    uint64_t address = stop_argument(stop, numbers.text);
    bool only_looks = stop->change.kind == CHANGE_NOTHING;
    *text = '\0';
    int error = stop->call->form == FORM_SOCKET ? read_address(stop, text)
                : address                       ? caller_read_path(stop->asker.task, address, text)
                                                : 0;
    if (error || (!*text && !numbers.base))
        return only_looks ? 0 : error; /* it names no file */
    stop->uses_working_folder |= base == AT_FDCWD && *text && *text != '/';
    stop->asked = (struct asked_path){base, text, follows_link, stop->change.kind};
    bool is_simple = !only_looks && !stop->call->source.text && stop->call->form != FORM_SOCKET;
    return is_simple ? new_folders_find(stop->new_folders, stop->sandbox, stop->asker, stop->asked,
                                        target)
                     : asker_find(stop->sandbox, stop->asker, stop->asked, target);
}

/* Returns whether a final link is followed. */
static bool read_open_flags(struct stop *stop, int *error)
{
    enum call_form form = stop->call->form;
    struct change *change = &stop->change;
    struct open_how how = {.flags = stop_argument(stop, stop->call->flags)};
    if (form == FORM_OPEN_HOW)
        *error = caller_read(stop->asker.task, how.flags, &how, sizeof how);
    int flags = change->flags = form == FORM_CREAT      ? O_WRONLY | O_CREAT | O_TRUNC
                                : form == FORM_TRUNCATE ? O_WRONLY
                                                        : (int)how.flags;
    stop->how = how;
    if (!(flags & (O_ACCMODE | O_CREAT | O_TRUNC)) || flags & (O_PATH | O_DIRECTORY))
        change->kind = CHANGE_NOTHING;
    return !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
}

int stop_read(struct stop *stop)
{
    const struct call *call = stop->call = call_numbered(stop->notice->data.nr);
    struct change *change = &stop->change;
    uint64_t flags = stop_argument(stop, call->flags);
    stop->asker.task = (pid_t)stop->notice->pid;
    change->kind = call->kind;
    change->mode = call->mode ? (mode_t)stop_argument(stop, call->mode) & ALLPERMS : call->type;
    change->actor = actor_of;
    bool follows_link = false;
    int error = 0;
    if (call->kind == CHANGE_OPEN) {
        follows_link = read_open_flags(stop, &error);
    } else if (call->kind == CHANGE_NOTHING || call->kind == CHANGE_MODE ||
               call->kind == CHANGE_ATTRIBUTES) {
        follows_link = !call->stops_at_link && !(flags & AT_SYMLINK_NOFOLLOW);
    } else if (call->kind == CHANGE_UNLINK && flags & AT_REMOVEDIR) {
        change->kind = CHANGE_RMDIR;
    } else if (call->kind == CHANGE_RENAME) {
        change->kind = flags & RENAME_EXCHANGE ? CHANGE_EXCHANGE : CHANGE_RENAME;
        change->flags = flags & RENAME_NOREPLACE ? O_EXCL : 0;
    }
    if (error || (change->kind == CHANGE_NOTHING && call->form != FORM_SOCKET &&
                  view_is_real(&stop->sandbox->journal)))
        return error;
    if (call->source.text)
        error = read_path(stop, call->source,
                          call->kind == CHANGE_LINK && flags & AT_SYMLINK_FOLLOW, &change->from);
    return error ? error : read_path(stop, call->path, follows_link, &change->to);
}
