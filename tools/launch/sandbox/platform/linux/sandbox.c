/* Starting a process behind the walls, and under the watch. */
#include "launch/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/platform/linux/calls.h"
#include "launch/sandbox/platform/linux/namespaces.h"
#include "launch/sandbox/platform/linux/survey.h"
#include "launch/sandbox/platform/linux/watch.h"
#include "launch/sandbox/questions.h"

/* What the child hands to the keeper. The last keeps the overlays in place after its end. */
enum {
    HANDED_WATCH, /* seccomp's listener; or for the library's watch, the folder of the layers */
    HANDED_ROOT,
    HANDED_NAMESPACE,
    HANDED_COUNT
};

/* With no descriptors, it tells of a failure. */
struct greeting {
    struct error error;
    bool is_privileged;
};

/* The library's watch is never the only guard, since it sees no inline system call. */
static bool has_walls(const struct sandbox *sandbox)
{
    return sandbox->report.world != WORLD_OPEN || sandbox->report.library_watches;
}

static bool filter_calls(const struct sandbox *sandbox, int *listener, struct error *error)
{
    return (*listener = calls_filter(!sandbox->journal.request->ends_at_misfit)) >= 0 ||
           error_set(error, "cannot watch system calls with seccomp: %s", strerror(errno));
}

static void enter(struct sandbox *sandbox, const struct process_request *request, int channel)
{
    struct greeting greeting = {0};
    int handed[HANDED_COUNT];
    bool library_watches = sandbox->report.library_watches;
    bool is_inside = !has_walls(sandbox) || namespaces_enter(request, &sandbox->watch->overlays,
                                                             journal_stash(&sandbox->journal),
                                                             library_watches, &greeting.error);
    handed[HANDED_WATCH] = sandbox->watch->overlays.layers;
    handed[HANDED_ROOT] = open("/", O_PATH | O_CLOEXEC);
    handed[HANDED_NAMESPACE] = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    /* From here on, a call that takes a path would wait for a keeper that has no listener yet. */
    if (is_inside && !library_watches)
        is_inside = filter_calls(sandbox, &handed[HANDED_WATCH], &greeting.error);
    greeting.is_privileged = sandbox->watch->overlays.is_privileged;
    char go_ahead;
    if (!descriptors_send(channel, &greeting, sizeof greeting, handed,
                          is_inside ? HANDED_COUNT : 0) ||
        !is_inside || read(channel, &go_ahead, 1) != 1)
        _exit(1);
}

/* Yama or another filter may forbid it. */
static bool can_read_paths(pid_t child, struct error *error)
{
    static const char sample = 1;
    char copy;
    int cause = caller_read(child, (uintptr_t)&sample, &copy, sizeof copy);
    return !cause ||
           error_set(error, "cannot read the paths in a rerun's memory: %s", strerror(cause));
}

static bool receive(struct sandbox *sandbox, int channel, struct error *error)
{
    struct greeting greeting;
    int handed[HANDED_COUNT];
    size_t count;
    if (!descriptors_receive(channel, &greeting, sizeof greeting, handed, &count))
        return error_set(error, "the system ended the process that asked for a sandbox");
    if (count != HANDED_COUNT)
        return error_set(error, "%s", greeting.error.message);
    sandbox->watch->overlays.is_privileged = greeting.is_privileged;
    sandbox->journal.layered_root =
        arena_format(&sandbox->report.arena, "/proc/self/fd/%d", handed[HANDED_ROOT]);
    if (sandbox->report.library_watches) {
        sandbox->watch->overlays.layers = handed[HANDED_WATCH];
        sandbox->survey = survey_layers;
    } else {
        if (!can_read_paths(sandbox->command, error))
            return false;
        watch_start(sandbox, handed[HANDED_WATCH]);
    }
    return write(channel, "", 1) == 1 || error_set(error, "the sandbox ended as it began");
}

static pid_t try_fork(struct sandbox *sandbox, const struct process_request *request,
                      struct error *error)
{
    struct watch *watch = sandbox->watch;
    sandbox->journal.separation = (sandbox->report.world == WORLD_CLOSED ? SEPARATION_CLOSED : 0) |
                                  (sandbox->report.library_watches ? 0 : SEPARATION_WATCHED);
    watch->overlays.folders.count = 0;
    if (has_walls(sandbox))
        overlays_choose(&watch->overlays, request, &watch->mounts);
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(error, "cannot start a process: %s", strerror(errno));
        return -1;
    }
    sandbox->command = child;
    close(ends[child != 0]);
    if (child == 0) {
        enter(sandbox, request, ends[1]);
    } else if (!receive(sandbox, ends[0], error)) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(ends[child == 0]);
    return sandbox->command = child;
}

static pid_t fork_with_seccomp(struct sandbox *sandbox, const struct process_request *request,
                               struct error *error)
{
    struct sandbox_report *report = &sandbox->report;
    pid_t child = try_fork(sandbox, request, error);
    if (child >= 0 || report->world == WORLD_OPEN)
        return child;
    /* A refusal can come at any step, and a process cannot leave its namespaces. */
    report->why_open = arena_text(&report->arena, error->message);
    report->world = WORLD_OPEN;
    return try_fork(sandbox, request, error);
}

/* ERROR has why seccomp would not do. What is called an open world has overlays too here. */
static pid_t fork_with_library(struct sandbox *sandbox, const struct process_request *request,
                               struct error *error)
{
    struct error first = *error, second;
    sandbox->report.world = request->sandbox->world;
    sandbox->report.why_open = NULL;
    sandbox->watch->mounts.are_sealed = true;
    pid_t child = questions_listen(sandbox, &second) ? try_fork(sandbox, request, &second) : -1;
    if (child < 0)
        error_set(error, "%s, and %s", first.message, second.message);
    return child;
}

pid_t sandbox_fork(struct sandbox *sandbox, const struct process_request *request)
{
    static struct watch watch;
    *sandbox = (struct sandbox){.journal.request = request->sandbox,
                                .report.world = request->sandbox->world,
                                .fd = -1,
                                .watch = &watch};
    struct error error;
    pid_t child = -1;
    if (!mounts_read(&watch.mounts) || !journal_stash(&sandbox->journal))
        error_set(&error, "cannot use /proc and %s: %s", request->sandbox->scratch,
                  strerror(errno));
    else if ((child = fork_with_seccomp(sandbox, request, &error)) < 0)
        child = fork_with_library(sandbox, request, &error);
    if (child < 0)
        sandbox_refuse(sandbox, &error);
    return child;
}
