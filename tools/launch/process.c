#include "launch/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "launch/nursery.h"
#include "launch/output.h"
#include "launch/terminal.h"

enum {
    GRACE_SECONDS = 2,
    KILL_SECONDS = 5, /* then a process that cannot be killed is given up */
    ENDING_STEP_MS = 10,
    LONGEST_WAIT_MS = 3600 * 1000,
    DRAIN_ROUNDS = 4096,
    STATUS_OF_SIGNAL = 128,
};

static volatile sig_atomic_t first_interrupt, interrupted_again, interrupt_from_terminal;
static int interrupt_pipe[2] = {-1, -1};

/* What a process is heard through. Each is -1 once it has ended. */
enum source {
    SOURCE_KEEPER,
    SOURCE_PIPE,
    SOURCE_TERMINAL,
    SOURCE_WATCHED, /* the request's, which is not ours to close */
    SOURCES
};

struct process {
    const struct process_request *request;
    double started;
    unsigned extensions; /* of its time limit */
    pid_t keeper;
    struct nursery *nursery; /* whose child that is, or NULL */
    int fds[SOURCES];
    struct output output;
    struct family family;
    struct keeper_news failure; /* KEEPER_STARTED if there is none */
    unsigned separation;
    bool exited;
    bool timed_out;
    bool others_alive;
    int wait_status;
    struct process *next;
};

static struct process *unfinished;

static void on_interrupt(int number, siginfo_t *origin, void *context)
{
    (void)context;
    int saved = errno;
    if (first_interrupt) {
        interrupted_again = true;
    } else {
        first_interrupt = number;
        interrupt_from_terminal = (number == SIGINT || number == SIGQUIT) && origin->si_pid == 0;
    }
    ssize_t written = write(interrupt_pipe[1], "", 1);
    (void)written; /* a full pipe wakes the loop as well */
    errno = saved;
}

void process_catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    if (interrupt_pipe[0] >= 0 || pipe(interrupt_pipe) != 0)
        return;
    descriptors_keep_private(interrupt_pipe, COUNT_OF(interrupt_pipe));
    fcntl(interrupt_pipe[1], F_SETFL, O_NONBLOCK);
    struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        /* What nohup or a shell has ignored stays so, for the command too. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

int process_interrupted(void)
{
    return first_interrupt;
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void close_sources(struct process *process)
{
    for (int source = 0; source < SOURCE_WATCHED; source++)
        close_once(&process->fds[source]);
}

static bool has_keeper(const struct process *process)
{
    return process->fds[SOURCE_KEEPER] >= 0;
}

/* ---- Listening ---- */

static void read_news(struct process *process)
{
    struct keeper_news news;
    ssize_t size = recv(process->fds[SOURCE_KEEPER], &news, sizeof news, MSG_WAITALL);
    if (size < 0 && errno == EINTR)
        return;
    if (size != (ssize_t)sizeof news) {
        close_once(&process->fds[SOURCE_KEEPER]);
    } else if (news.event == KEEPER_STARTED) {
        process->family.group = process->request->quiet ? news.value : 0;
        process->separation = (unsigned)news.detail;
    } else if (news.event == KEEPER_EXITED) {
        process->exited = true;
        process->wait_status = news.value;
        process->others_alive = news.detail;
    } else {
        process->failure = news;
    }
}

static void serve_watched(struct process *process, int events)
{
    int pending = 0;
    if (events & POLLIN)
        process->request->on_readable(process->request->context);
    if (events & (POLLHUP | POLLERR | POLLNVAL) &&
        (ioctl(process->fds[SOURCE_WATCHED], FIONREAD, &pending) != 0 || !pending))
        process->fds[SOURCE_WATCHED] = -1;
}

/* Handle what arrives within the time. False if nothing did. */
static bool serve(struct process *const *all, size_t count, int milliseconds)
{
    size_t interrupts = count * SOURCES;
    struct pollfd *fds = must_allocate(interrupts + 1, sizeof *fds);
    for (size_t i = 0; i < interrupts; i++)
        fds[i] = (struct pollfd){.fd = all[i / SOURCES]->fds[i % SOURCES], .events = POLLIN};
    fds[interrupts] = (struct pollfd){.fd = interrupt_pipe[0], .events = POLLIN};
    int ready = poll(fds, (nfds_t)interrupts + 1, milliseconds);
    for (size_t i = 0; ready > 0 && i < interrupts; i++) {
        struct process *process = all[i / SOURCES];
        if (!fds[i].revents)
            continue;
        if (i % SOURCES == SOURCE_KEEPER)
            read_news(process);
        else if (i % SOURCES == SOURCE_WATCHED)
            serve_watched(process, fds[i].revents);
        else if (!output_read(&process->output, fds[i].fd))
            close_once(&process->fds[i % SOURCES]);
    }
    char byte;
    bool is_spent = fds[interrupts].revents && read(interrupt_pipe[0], &byte, 1) <= 0;
    free(fds);
    return ready && !is_spent;
}

static double time_limit_of(struct process *process, bool has_company)
{
    const struct process_request *request = process->request;
    double limit = request->time_limit * (1 + process->extensions);
    if (has_company && limit < request->crowded_time_limit &&
        process->started + limit <= clock_seconds() && !system_has_idle_cpu())
        limit = request->time_limit * (1 + ++process->extensions);
    return process->extensions && limit > request->crowded_time_limit ? request->crowded_time_limit
                                                                      : limit;
}

static bool is_over(const struct process *process)
{
    return process->exited || !has_keeper(process) || first_interrupt;
}

bool process_runs_on(struct process *process, double seconds)
{
    double end = clock_seconds() + seconds;
    while (!is_over(process) && seconds > 0) {
        serve(&process, 1,
              seconds * 1e3 < LONGEST_WAIT_MS ? (int)(seconds * 1e3) + 1 : LONGEST_WAIT_MS);
        seconds = end - clock_seconds();
    }
    return !is_over(process);
}

size_t process_await(struct process *const *all, size_t count, bool briefly)
{
    for (bool has_waited = false; !briefly || !has_waited; has_waited = true) {
        double wait_ms = briefly ? 0 : LONGEST_WAIT_MS;
        for (size_t i = 0; i < count; i++) {
            if (is_over(all[i]))
                return i;
            double limit = time_limit_of(all[i], count > 1);
            double left_ms =
                limit > 0 ? (all[i]->started + limit - clock_seconds()) * 1e3 : LONGEST_WAIT_MS;
            /* The process may have ended in time while the caller was busy with another. */
            if (left_ms <= 0 && !(serve(all + i, 1, 0) && all[i]->exited))
                all[i]->timed_out = true;
            if (left_ms <= 0)
                return i;
            wait_ms = left_ms < wait_ms ? left_ms : wait_ms;
        }
        serve(all, count, (int)wait_ms + 1);
    }
    return count;
}

unsigned process_separation(const struct process *process)
{
    return process->separation;
}

/* ---- Starting ---- */

/* The keeper's ends go to ENDS. False with errno set. */
static bool open_sources(struct process *process, int ends[SOURCE_WATCHED])
{
    const struct process_request *request = process->request;
    for (int source = 0; source < SOURCE_WATCHED; source++) {
        int pair[2];
        if (source != SOURCE_KEEPER &&
            (!request->quiet || (source == SOURCE_TERMINAL && !request->terminals)))
            continue;
        if (source == SOURCE_KEEPER ? socketpair(AF_UNIX, SOCK_STREAM, 0, pair)
            : source == SOURCE_PIPE ? pipe(pair)
                                    : terminal_open(pair))
            return false;
        descriptors_keep_private(pair, COUNT_OF(pair));
        process->fds[source] = pair[0];
        ends[source] = pair[1];
    }
    /* A quiet command gets no input, so one that reads its terminal must find the end. */
    return process->fds[SOURCE_TERMINAL] < 0 || write(process->fds[SOURCE_TERMINAL], "\4", 1) == 1;
}

static pid_t fork_keeper(struct process *process, struct keeper_fds fds)
{
    const struct process_request *request = process->request;
    pid_t keeper = request->nursery ? nursery_fork(request->nursery, request, fds) : -1;
    if (keeper > 0) {
        process->nursery = request->nursery;
        return keeper;
    }
    sigset_t mask;
    if ((keeper = keeper_fork(&mask)) != 0)
        return keeper;
    /* A keeper knows that the tool has died only when no copy of its end is left. */
    for (struct process *each = unfinished; each; each = each->next)
        close_sources(each);
    keeper_run(request, &mask, fds);
}

/* False with errno set. */
static bool start_keeper(struct process *process)
{
    int ends[SOURCE_WATCHED] = {-1, -1, -1};
    if (open_sources(process, ends))
        process->keeper =
            fork_keeper(process, (struct keeper_fds){ends[SOURCE_KEEPER], ends[SOURCE_PIPE],
                                                     ends[SOURCE_TERMINAL]});
    int cause = errno;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        close_once(&ends[i]);
    process->family.keeper = process->keeper;
    errno = cause;
    return process->keeper > 0;
}

struct process *process_start(const struct process_request *request)
{
    struct process *process = must_allocate(1, sizeof *process);
    *process =
        (struct process){.request = request,
                         .started = clock_seconds(),
                         .fds = {-1, -1, -1, request->on_readable ? request->watched_fd : -1},
                         .next = unfinished};
    unfinished = process;
    if (!first_interrupt && !start_keeper(process)) {
        process->failure = (struct keeper_news){.event = KEEPER_NO_START, .value = errno};
        close_sources(process);
    }
    return process;
}

/* ---- Ending ---- */

static void end_family(struct process *process, int first_signal)
{
    /* Ctrl-C has reached the terminal's group already, and a second one often means "abort". */
    bool had_it = first_signal == first_interrupt && interrupt_from_terminal;
    size_t alive = family_signal(&process->family, first_signal, had_it ? getpgrp() : 0);
    double kill_at = clock_seconds() + (first_signal == SIGKILL ? 0 : GRACE_SECONDS);
    double look_at = 0;
    while ((alive || has_keeper(process)) && clock_seconds() < kill_at + KILL_SECONDS) {
        serve(&process, 1, ENDING_STEP_MS);
        if (clock_seconds() < look_at && has_keeper(process))
            continue;
        bool is_due = clock_seconds() >= kill_at || interrupted_again;
        alive = family_signal(&process->family, is_due ? SIGKILL : 0, 0);
        look_at = clock_seconds() + ENDING_STEP_MS / 1e3;
    }
}

static void end(struct process *process, struct process_result *result)
{
    const struct process_request *request = process->request;
    if (first_interrupt)
        end_family(process, first_interrupt);
    else if (process->timed_out)
        end_family(process, request->quiet ? SIGKILL : SIGTERM);
    else if ((request->quiet || request->sandbox) && (process->others_alive || !process->exited))
        end_family(process, SIGKILL);

    /* Without its keeper, a daemon that the user's command left goes on as under a shell. The
     * keeper of a sandbox has files to remove, and ends by itself. */
    if (!request->sandbox)
        kill(process->keeper, SIGKILL);
    else if (has_keeper(process))
        shutdown(process->fds[SOURCE_KEEPER], SHUT_WR);
    result->cpu_seconds = process->nursery ? nursery_reap(process->nursery, process->keeper)
                                           : keeper_reap(process->keeper);
    for (int round = 0; round < DRAIN_ROUNDS && serve(&process, 1, 0); round++)
        continue;

    result->timed_out = process->timed_out;
    if (!process->exited)
        result->signal = SIGKILL;
    else if (WIFSIGNALED(process->wait_status))
        result->signal = WTERMSIG(process->wait_status);
    result->status =
        result->signal ? STATUS_OF_SIGNAL + result->signal : WEXITSTATUS(process->wait_status);
}

static bool explain_failure(const struct process *process, struct error *error)
{
    const struct process_request *request = process->request;
    const char *name = request->program ? request->program : request->arguments[0];
    int cause = process->failure.value;
    if (process->failure.event == KEEPER_NO_FOLDER)
        return error_set(error, "cannot run %s in %s: %s", name, request->folder, strerror(cause));
    if (cause == ENOENT && !strchr(name, '/'))
        return error_set(error, "cannot run %s: command not found", name);
    if (cause == ENOENT && !request->folder && access(name, F_OK) == 0)
        return error_set(error, "cannot run %s: its interpreter or loader is missing", name);
    return error_set(error, "cannot run %s: %s", name, strerror(cause));
}

bool process_finish(struct process *process, struct process_result *result, struct error *error)
{
    *result = (struct process_result){0};
    if (process->keeper > 0)
        end(process, result);
    else if (first_interrupt)
        *result = (struct process_result){.status = STATUS_OF_SIGNAL + first_interrupt,
                                          .signal = first_interrupt};

    bool started = process->failure.event == KEEPER_STARTED || explain_failure(process, error);
    if (started && process->request->quiet)
        result->output = output_text(&process->output, process->request->terminals);
    struct process **link = &unfinished;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    close_sources(process);
    free(process->output.bytes);
    VEC_FREE(process->family.members.all);
    free(process);
    return started;
}

bool process_run(const struct process_request *request, struct process_result *result,
                 struct error *error)
{
    struct process *process = process_start(request);
    process_await(&process, 1, false);
    return process_finish(process, result, error);
}
