#include "launch/sandbox/platform/linux/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/platform/linux/proxy.h"
#include "launch/sandbox/platform/linux/sockets.h"
#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"

/* From Linux 6.6, the caller and this process can hand their CPU straight to each other. */
#define SET_LISTENER_FLAGS _IOW(SECCOMP_IOC_MAGIC, 4, uint64_t)
enum {
    LISTENER_SYNC_WAKE_UP = 1,
    INTERPRETER_BYTES = 256
};

typedef struct seccomp_notif_resp response;

static const response go_on = {.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};

static response fail(int error)
{
    return (response){.error = -error};
}

static response returning(long result)
{
    return result < 0 ? fail(errno) : (response){.val = result};
}

/* ---- Calls that the guard is not asked about ---- */

/* In this process's own namespace, a real folder would come to lie in one that is to be removed. */
static response answer_mount(const struct stop *stop)
{
    char path[64];
    struct stat own, callers;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", (int)stop->asker.task);
    bool is_private = stat(path, &callers) == 0 && stat("/proc/self/ns/mnt", &own) == 0 &&
                      own.st_ino != callers.st_ino;
    return is_private ? go_on : fail(EPERM);
}

static response answer_listing(const struct stop *stop)
{
    const struct journal *journal = &stop->sandbox->journal;
    char folder[PATH_MAX];
    bool differs = !view_is_real(journal) && stop->sandbox->report.world == WORLD_OPEN &&
                   asker_base(stop->asker, (int)stop_argument(stop, 1), folder) &&
                   view_pins(journal, folder);
    return differs ? returning(proxy_list(stop, folder)) : go_on;
}

/* ---- Acting on the guard's answer ---- */

/* Empty unless PATH is a script. */
static void read_interpreter(const char *path, char line[INTERPRETER_BYTES])
{
    FILE *file = fopen(path, "rb");
    if (!file || !fgets(line, INTERPRETER_BYTES, file) || !starts_with(line, "#!"))
        *line = '\0';
    if (file)
        fclose(file);
}

/* An interpreter opens its script anew, and then gets the view's. */
static bool runs_alike(const char *real, const char *place)
{
    char lines[2][INTERPRETER_BYTES];
    read_interpreter(real, lines[0]);
    read_interpreter(place, lines[1]);
    return access(real, X_OK) == access(place, X_OK) &&
           (*lines[0] ? strcmp(lines[0], lines[1]) == 0 : files_are_equal(real, place));
}

/* Whether the caller's own text leads to what is as good as PLACE. */
static bool finds_its_like(const struct stop *stop, const char *place)
{
    const struct journal *journal = &stop->sandbox->journal;
    struct target real = {0}, seen;
    struct stat status, wanted;
    if (asker_resolve(stop->sandbox, stop->asker, stop->asked.base, stop->text,
                      stop->asked.follows_link, &real) ||
        lstat(real.path, &status) != 0 || lstat(place, &wanted) != 0 ||
        (status.st_mode ^ wanted.st_mode) & S_IFMT)
        return false;
    if (stop->call->form == FORM_POINTERS || status.st_ino == wanted.st_ino)
        return true;
    if (S_ISDIR(status.st_mode)) /* as asker.c finds a working folder */
        return !view_walk(journal, "/", real.path, true, &seen) &&
               view_has(journal, seen.path, &status) && status.st_ino == wanted.st_ino;
    return S_ISREG(status.st_mode) && runs_alike(real.path, place);
}

static response redirect(struct stop *stop, struct answer answer)
{
    struct caller_status status = {0};
    if (proxy_can_call(stop, answer.path)) {
        if (stop->change.kind != CHANGE_NOTHING)
            caller_status(stop->asker.task, &status);
        return returning(proxy_call(stop, answer, status.umask));
    }
    if (stop->change.kind == CHANGE_NOTHING && finds_its_like(stop, answer.path))
        return go_on;
    if (stop->call->form == FORM_POINTERS) /* extended attributes */
        return fail(stop->change.kind == CHANGE_NOTHING ? ENOTSUP : 0);
    guard_note_hindrance(&stop->sandbox->report, &stop->change,
                         "runs, enters or connects to a file that it has moved or replaced");
    return fail(EACCES);
}

/* Another thread could change the working folder between this answer and the call, which is just
 * what some races do. */
static response let_go_on(const struct stop *stop, struct answer answer)
{
    struct caller_status status;
    bool is_at_risk =
        answer.path && stop->uses_working_folder && proxy_can_call(stop, answer.path) &&
        caller_status(stop->asker.task, &status) && status.threads > 1 && status.user == getuid();
    return is_at_risk ? returning(proxy_call(stop, answer, status.umask)) : go_on;
}

/* Without a living command, its number may be another process's. */
static void end_command(const struct stop *stop)
{
    if (guard_deed(&stop->change).actor)
        kill(stop->sandbox->command, SIGKILL);
}

static void note_misfit(struct stop *stop)
{
    struct sandbox *sandbox = stop->sandbox;
    bool ends = sandbox->journal.request->ends_at_misfit;
    struct deed *misfit = &sandbox->report.misfit;
    if (misfit->time || !(overlays_refuse(&sandbox->watch->overlays, &stop->change) ||
                          (ends && !view_is_real(&sandbox->journal))))
        return;
    *misfit = guard_deed(&stop->change);
    if (ends)
        end_command(stop);
}

static response decide(struct stop *stop)
{
    int error = stop_read(stop);
    if (stop->call->form == FORM_MOUNT)
        return answer_mount(stop);
    if (stop->call->form == FORM_LISTING)
        return answer_listing(stop);
    if (error)
        return fail(error);
    if (stop->address && !sockets_admit(stop, &stop->sandbox->watch->own_sockets))
        return fail(EBUSY);
    struct answer answer = guard_answer(&stop->sandbox->journal, &stop->change);
    guard_note_hindrance(&stop->sandbox->report, &stop->change, answer.hindrance);
    note_misfit(stop);
    return answer.kind == ANSWER_RETURN     ? fail(answer.error)
           : answer.kind == ANSWER_REDIRECT ? redirect(stop, answer)
                                            : let_go_on(stop, answer);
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
    struct stop stop = {
        .sandbox = sandbox, .new_folders = &sandbox->watch->new_folders, .notice = &notice};
    response answer = decide(&stop);
    if (journal_is_cut_short(&sandbox->journal))
        end_command(&stop);
    answer.id = notice.id;
    ioctl(sandbox->fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void watch_start(struct sandbox *sandbox, int listener)
{
    sandbox->watch->new_folders.machines = &sandbox->watch->mounts;
    sandbox->fd = listener;
    sandbox->serve = serve;
    ioctl(listener, SET_LISTENER_FLAGS, (uint64_t)LISTENER_SYNC_WAKE_UP);
}
