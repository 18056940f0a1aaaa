#include "launch/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "launch/sandbox/sandbox.h"
#include "trace/question.h"

enum {
    STATUS_NOT_STARTED = 127,
    MOST_SERVED_AT_ONCE = 64,
    SWEEP_ROUNDS = 1000,
    SWEEP_PAUSE_NS = 5000000
};

static bool is_known(const struct system_processes *known, const struct system_process *process)
{
    VEC_EACH (other, known->all) {
        if (other->pid == process->pid && other->started == process->started)
            return true;
    }
    return false;
}

/* Earlier members are remembered, for systems where an orphan loses its ancestry. */
static void family_update(struct family *family)
{
    struct system_processes everyone = {0}, members = {0};
    struct map parents = {0};
    system_list_processes(&everyone);
    if (family->keeper)
        *map_place(&parents, &family->keeper, sizeof(pid_t)) = family;
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (process, everyone.all) {
            if (map_get(&parents, &process->pid, sizeof(pid_t)))
                continue;
            if (map_get(&parents, &process->parent, sizeof(pid_t)) ||
                (family->group && process->group == family->group) ||
                is_known(&family->members, process)) {
                *map_place(&parents, &process->pid, sizeof(pid_t)) = family;
                VEC_PUSH(members.all, *process);
                grew = true;
            }
        }
    }
    map_free(&parents);
    VEC_FREE(everyone.all);
    VEC_FREE(family->members.all);
    family->members = members;
}

size_t family_signal(struct family *family, int signal, pid_t spared)
{
    family_update(family);
    VEC_EACH (member, family->members.all) {
        if (!spared || member->group != spared)
            kill(member->pid, signal);
    }
    return family->members.all.count;
}

static void tell(int channel, enum keeper_event event, int value, int detail)
{
    struct keeper_news news = {event, value, detail};
    while (write(channel, &news, sizeof news) < 0 && errno == EINTR)
        continue;
}

static _Noreturn void fail(int channel, enum keeper_event event)
{
    tell(channel, event, errno, false);
    _exit(STATUS_NOT_STARTED);
}

static bool become_quiet(unsigned terminals, struct keeper_fds fds)
{
    /* A rerun may well crash, and a core file would hold the environment's secrets. */
    struct rlimit no_core = {0};
    setrlimit(RLIMIT_CORE, &no_core);
    bool is_ready =
        terminals ? setsid() >= 0 && ioctl(fds.terminal, TIOCSCTTY, 0) == 0 : setpgid(0, 0) == 0;
    int others[] = {open("/dev/null", O_RDONLY | O_CLOEXEC), fds.output, fds.output};
    for (int fd = STDIN_FILENO; is_ready && fd <= STDERR_FILENO; fd++)
        is_ready = dup2(terminals >> fd & 1 ? fds.terminal : others[fd], fd) >= 0;
    return is_ready;
}

static bool start_session(int output)
{
    return setsid() >= 0 && (!isatty(output) || ioctl(output, TIOCSCTTY, 0) == 0);
}

/* A pending signal must not run the tool's handler in the command's process. */
static void drop_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
}

struct command {
    const struct process_request *request;
    const sigset_t *mask;
    struct keeper_fds fds;
    const struct sandbox *sandbox;
    pid_t tools_group;
};

static _Noreturn void become_command(void *context)
{
    const struct command *command = context;
    const struct process_request *request = command->request;
    const struct sandbox *sandbox = command->sandbox;
    struct keeper_fds fds = command->fds;
    int channel = fds.channel;
    if (!request->quiet)
        setpgid(0, command->tools_group);
    if (request->quiet && !become_quiet(request->terminals, fds))
        fail(channel, KEEPER_NO_START);
    if (request->own_session && !start_session(request->output_fd))
        fail(channel, KEEPER_NO_START);
    if (request->output_fd && (dup2(request->output_fd, STDOUT_FILENO) < 0 ||
                               dup2(request->output_fd, STDERR_FILENO) < 0))
        fail(channel, KEEPER_NO_START);
    tell(channel, KEEPER_STARTED, getpid(), (int)sandbox->journal.separation | SEPARATION_KNOWN);
    if (request->folder && chdir(request->folder) != 0)
        fail(channel, KEEPER_NO_FOLDER);
    drop_handlers();
    sigprocmask(SIG_SETMASK, command->mask, NULL);
    if (request->environment)
        environ = (char **)request->environment;
    if (sandbox->address && setenv(KEEPER_VARIABLE, sandbox->address, true) != 0)
        fail(channel, KEEPER_NO_START);
    if (request->program)
        execv(request->program, request->arguments);
    else
        execvp(request->arguments[0], request->arguments);
    fail(channel, KEEPER_NO_START);
}

static void wake_up(int number)
{
    (void)number;
}

/* Serve the sandbox until a child ends. False if the channel has closed instead. */
static bool await_child(int channel, struct sandbox *sandbox)
{
    sigset_t all_but_child;
    sigfillset(&all_but_child);
    sigdelset(&all_but_child, SIGCHLD);
    /* A signal is not delivered while there is always a call to serve. */
    for (int served = 0; served < MOST_SERVED_AT_ONCE; served++) {
        fd_set readable;
        FD_ZERO(&readable);
        FD_SET(channel, &readable);
        if (sandbox->fd >= 0)
            FD_SET(sandbox->fd, &readable);
        int highest = sandbox->fd > channel ? sandbox->fd : channel;
        if (pselect(highest + 1, &readable, NULL, NULL, NULL, &all_but_child) <= 0)
            return true;
        if (FD_ISSET(channel, &readable))
            return false;
        sandbox->serve(sandbox);
    }
    return true;
}

/* False once there is no child left. */
static bool reap(pid_t command, int channel, bool adopts)
{
    bool exited = false;
    int status, command_status = 0;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == command) {
            exited = true;
            command_status = status;
        }
    }
    if (exited)
        tell(channel, KEEPER_EXITED, command_status, pid == 0 || !adopts);
    return pid == 0;
}

static void sweep(pid_t command, int channel)
{
    struct family family = {.keeper = getpid(), .group = command};
    for (int round = 0; round < SWEEP_ROUNDS; round++) {
        size_t found = family_signal(&family, SIGKILL, 0);
        if (!reap(0, channel, false) && !found)
            break;
        nanosleep(&(struct timespec){.tv_nsec = SWEEP_PAUSE_NS}, NULL);
    }
    VEC_FREE(family.members.all);
}

_Noreturn void keeper_run(const struct process_request *request, const sigset_t *mask,
                          struct keeper_fds fds)
{
    /* Out of the tool's group, it outlives a SIGKILL that is sent to all of that. */
    pid_t tools_group = getpgrp();
    bool ends_all = request->quiet || request->sandbox || request->own_session;
    if (ends_all)
        setpgid(0, 0);
    bool adopts = system_adopt_orphans();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake_up}, NULL);
    struct sandbox sandbox = {.fd = -1};
    struct command start = {request, mask, fds, &sandbox, tools_group};
    pid_t command =
        request->sandbox ? sandbox_fork(&sandbox, request) : system_spawn(become_command, &start);
    if (command == 0)
        become_command(&start);
    if (command < 0)
        tell(fds.channel, KEEPER_NO_START, errno, false);

    bool is_heard = true;
    while (is_heard && reap(command, fds.channel, adopts))
        is_heard = await_child(fds.channel, &sandbox);
    if (command > 0 && ends_all && (!is_heard || (request->sandbox && !adopts)))
        sweep(command, fds.channel);
    if (request->sandbox)
        sandbox_close(&sandbox);
    _exit(0);
}

pid_t keeper_fork(sigset_t *mask)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, mask);
    pid_t child = fork();
    if (child != 0)
        sigprocmask(SIG_SETMASK, mask, NULL);
    return child;
}

double keeper_reap(pid_t keeper)
{
    struct rusage usage = {0};
    while (wait4(keeper, NULL, 0, &usage) < 0 && errno == EINTR)
        continue;
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}
