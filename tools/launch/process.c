#include "launch/process.h"

#include "launch/keeper.h"
#include "rerun/mask.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    OUTPUT_HEAD_BYTES = 64 * 1024,
    OUTPUT_TAIL_BYTES = 192 * 1024,
    GRACE_SECONDS = 2,
    KILL_SECONDS = 5, /* then a process that cannot be killed is given up */
    ENDING_STEP_MS = 10,
    LONGEST_WAIT_MS = 3600 * 1000,
    DRAIN_ROUNDS = 4096,
    STATUS_OF_SIGNAL = 128,
};

static volatile sig_atomic_t first_interrupt, interrupted_again, interrupt_from_terminal;
static int interrupt_pipe[2] = {-1, -1};

struct output {
    char *bytes; /* the head, then the tail as a ring */
    uint64_t total;
};

struct run {
    const struct process_request *request;
    pid_t keeper;
    int channel; /* this and the next two are -1 once they have ended */
    int output_fd;
    int watched_fd;
    struct output output;
    struct family family;
    struct keeper_news failure; /* KEEPER_STARTED if there is none */
    bool exited;
    bool others_alive;
    int wait_status;
};

static void on_interrupt(int number, siginfo_t *origin, void *context)
{
    (void)context;
    int saved = errno;
    if (first_interrupt) {
        interrupted_again = true;
    } else {
        first_interrupt = number;
        interrupt_from_terminal = number == SIGINT && origin->si_pid == 0;
    }
    ssize_t written = write(interrupt_pipe[1], "", 1);
    (void)written; /* a full pipe wakes the loop as well */
    errno = saved;
}

/* Also moves them past stderr, in case the tool was started with that closed. */
static void keep_private(int ends[2])
{
    for (int i = 0; i < 2; i++) {
        int moved = fcntl(ends[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(ends[i]);
        ends[i] = moved;
    }
}

void process_catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    if (interrupt_pipe[0] >= 0 || pipe(interrupt_pipe) != 0)
        return;
    keep_private(interrupt_pipe);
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

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t output_place(uint64_t position)
{
    if (position < OUTPUT_HEAD_BYTES)
        return (size_t)position;
    return OUTPUT_HEAD_BYTES + (size_t)((position - OUTPUT_HEAD_BYTES) % OUTPUT_TAIL_BYTES);
}

static char *output_text(const struct output *output)
{
    static const char gap[] = MASK_GAP;
    char *text = must_allocate(OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES + sizeof gap, 1);
    char *to = text;
    for (uint64_t at = 0; at < output->total; at++) {
        if (at == OUTPUT_HEAD_BYTES && output->total - at > OUTPUT_TAIL_BYTES) {
            to = stpcpy(to, gap);
            at = output->total - OUTPUT_TAIL_BYTES;
        }
        char byte = output->bytes[output_place(at)];
        *to++ = (char)(byte ? byte : ' ');
    }
    return must_resize(text, (size_t)(to - text) + 1, 1);
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void read_output(struct run *run)
{
    size_t place = output_place(run->output.total);
    ssize_t size = read(run->output_fd, run->output.bytes + place,
                        OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES - place);
    if (size > 0)
        run->output.total += (uint64_t)size;
    else if (size == 0 || errno != EINTR)
        close_once(&run->output_fd);
}

static void read_news(struct run *run)
{
    struct keeper_news news;
    ssize_t size = recv(run->channel, &news, sizeof news, MSG_WAITALL);
    if (size < 0 && errno == EINTR)
        return;
    if (size != (ssize_t)sizeof news) {
        close_once(&run->channel);
    } else if (news.event == KEEPER_STARTED) {
        run->family.group = run->request->quiet ? news.value : 0;
    } else if (news.event == KEEPER_EXITED) {
        run->exited = true;
        run->wait_status = news.value;
        run->others_alive = news.others_alive;
    } else {
        run->failure = news;
    }
}

static void serve_watched(struct run *run, int events)
{
    int pending = 0;
    if (events & POLLIN && run->request->on_readable)
        run->request->on_readable(run->request->context);
    if (events & (POLLHUP | POLLERR | POLLNVAL) &&
        (ioctl(run->watched_fd, FIONREAD, &pending) != 0 || !pending))
        run->watched_fd = -1;
}

/* Handle what arrives within the time. False if nothing did. */
static bool serve(struct run *run, int milliseconds)
{
    struct pollfd fds[] = {{.fd = run->channel, .events = POLLIN},
                           {.fd = run->output_fd, .events = POLLIN},
                           {.fd = run->watched_fd, .events = POLLIN},
                           {.fd = interrupt_pipe[0], .events = POLLIN}};
    int ready = poll(fds, COUNT_OF(fds), milliseconds);
    if (ready <= 0)
        return ready < 0;
    if (fds[0].revents)
        read_news(run);
    if (fds[1].revents)
        read_output(run);
    if (fds[2].revents)
        serve_watched(run, fds[2].revents);
    char byte;
    return !fds[3].revents || read(interrupt_pipe[0], &byte, 1) > 0;
}

static void end_family(struct run *run, int first_signal)
{
    /* Ctrl-C has reached the terminal's group already, and a second one often means "abort". */
    bool had_it = first_signal == SIGINT && interrupt_from_terminal;
    size_t alive = family_signal(&run->family, first_signal, had_it ? getpgrp() : 0);
    double kill_at = now() + (first_signal == SIGKILL ? 0 : GRACE_SECONDS);
    double look_at = 0;
    while ((alive || run->channel >= 0) && now() < kill_at + KILL_SECONDS) {
        serve(run, ENDING_STEP_MS);
        if (now() < look_at && run->channel >= 0)
            continue;
        alive = family_signal(&run->family, now() >= kill_at || interrupted_again ? SIGKILL : 0, 0);
        look_at = now() + ENDING_STEP_MS / 1e3;
    }
}

/* True if the time ran out. */
static bool await_exit(struct run *run)
{
    double start = now();
    while (!run->exited && run->channel >= 0 && !first_interrupt) {
        double limit = run->request->time_limit;
        double left_ms = limit > 0 ? (start + limit - now()) * 1e3 : LONGEST_WAIT_MS;
        if (left_ms <= 0)
            return true;
        serve(run, left_ms < LONGEST_WAIT_MS ? (int)left_ms + 1 : LONGEST_WAIT_MS);
    }
    return false;
}

/* False with errno set. */
static bool start_keeper(struct run *run)
{
    int channel[2] = {-1, -1}, output[2] = {-1, -1};
    run->keeper = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, channel) == 0 &&
        (!run->request->quiet || pipe(output) == 0)) {
        keep_private(channel);
        if (run->request->quiet)
            keep_private(output);
        sigset_t all, mask;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, &mask);
        run->keeper = fork();
        if (run->keeper == 0) {
            close_once(&channel[0]);
            close_once(&output[0]);
            keeper_run(run->request, &mask, channel[1], output[1]);
        }
        sigprocmask(SIG_SETMASK, &mask, NULL);
    }
    int cause = errno;
    close_once(&channel[1]);
    close_once(&output[1]);
    run->channel = channel[0];
    run->output_fd = output[0];
    run->family.keeper = run->keeper;
    errno = cause;
    return run->keeper > 0;
}

static void follow(struct run *run, struct process_result *result)
{
    bool quiet = run->request->quiet;
    result->timed_out = await_exit(run);
    if (first_interrupt)
        end_family(run, first_interrupt);
    else if (result->timed_out)
        end_family(run, quiet ? SIGKILL : SIGTERM);
    else if (quiet && (run->others_alive || !run->exited))
        end_family(run, SIGKILL);

    /* Without its keeper, a daemon that the user's command left goes on as under a shell. */
    kill(run->keeper, SIGKILL);
    while (waitpid(run->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    for (int round = 0; round < DRAIN_ROUNDS && serve(run, 0); round++)
        continue;

    if (!run->exited)
        result->signal = SIGKILL;
    else if (WIFSIGNALED(run->wait_status))
        result->signal = WTERMSIG(run->wait_status);
    result->status =
        result->signal ? STATUS_OF_SIGNAL + result->signal : WEXITSTATUS(run->wait_status);
}

static bool explain_failure(const struct run *run, struct error *error)
{
    const struct process_request *request = run->request;
    const char *name = request->program ? request->program : request->arguments[0];
    int cause = run->failure.value;
    if (run->failure.event == KEEPER_NO_FOLDER)
        return error_set(error, "cannot run %s in %s: %s", name, request->folder, strerror(cause));
    if (cause == ENOENT && !strchr(name, '/'))
        return error_set(error, "cannot run %s: command not found", name);
    if (cause == ENOENT && !request->folder && access(name, F_OK) == 0)
        return error_set(error, "cannot run %s: its interpreter or loader is missing", name);
    return error_set(error, "cannot run %s: %s", name, strerror(cause));
}

bool process_run(const struct process_request *request, struct process_result *result,
                 struct error *error)
{
    *result = (struct process_result){0};
    struct run run = {.request = request,
                      .channel = -1,
                      .output_fd = -1,
                      .watched_fd = request->on_readable ? request->watched_fd : -1};
    if (request->quiet)
        run.output.bytes = must_allocate(OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES, 1);

    if (first_interrupt)
        *result = (struct process_result){.status = STATUS_OF_SIGNAL + first_interrupt,
                                          .signal = first_interrupt};
    else if (start_keeper(&run))
        follow(&run, result);
    else
        run.failure = (struct keeper_news){.event = KEEPER_NO_START, .value = errno};

    bool started = run.failure.event == KEEPER_STARTED;
    if (started && request->quiet)
        result->output = output_text(&run.output);
    close_once(&run.channel);
    close_once(&run.output_fd);
    free(run.output.bytes);
    VEC_FREE(run.family.members.all);
    return started || explain_failure(&run, error);
}
