#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "launch/process.h"
#include "launch/system.h"

/*
 * Scripts get a pipe as descriptor 9, which all their descendants inherit: its end of file proves
 * that none is left. `$0 detach` leaves a process in a session of its own that ignores signals.
 */
enum {
    LIFELINE = 9,
    HANG_MS = 30000
};

static char *self;
static int lifeline;

static void open_lifeline(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    lifeline = fcntl(ends[0], F_DUPFD_CLOEXEC, 50);
    close(ends[0]);
    REQUIRE(dup2(ends[1], LIFELINE) == LIFELINE);
    if (ends[1] != LIFELINE)
        close(ends[1]);
}

static pid_t detached_process(void)
{
    pid_t pid = 0;
    REQUIRE(read(lifeline, &pid, sizeof pid) == sizeof pid);
    return pid;
}

static bool all_have_ended(int milliseconds)
{
    close(LIFELINE);
    char bytes[64];
    struct pollfd end = {.fd = lifeline, .events = POLLIN};
    while (poll(&end, 1, milliseconds) > 0) {
        if (read(lifeline, bytes, sizeof bytes) == 0)
            return true;
    }
    return false;
}

static int detach(void)
{
    int ready[2];
    char byte;
    if (pipe(ready) != 0)
        return 1;
    if (fork() == 0) {
        pid_t pid = setsid();
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        alarm(2 * HANG_MS / 1000);
        if (write(LIFELINE, &pid, sizeof pid) > 0 && close(ready[1]) == 0)
            pause();
        _exit(0);
    }
    close(ready[1]);
    return (int)read(ready[0], &byte, 1);
}

static void mark_interrupt(int number)
{
    if (write(LIFELINE, &number, 1) != 1)
        _exit(1);
}

static _Noreturn void count_interrupts(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = mark_interrupt, .sa_flags = SA_RESTART},
              NULL);
    alarm(2 * HANG_MS / 1000);
    detach();
    for (;;)
        pause();
}

static struct process_result run_script(const char *script, struct process_request request)
{
    char shell[] = "sh", option[] = "-c";
    char *text = must_copy(script), *arguments[] = {shell, option, text, self, NULL};
    struct process_result result;
    struct error error;
    request.arguments = arguments;
    REQUIRE(process_run(&request, &result, &error));
    free(text);
    return result;
}

static void gives_status_output_folder_and_environment(void)
{
    char word[] = "WORD=own", path[] = "PATH=/usr/bin:/bin", *environment[] = {word, path, NULL};
    struct process_result result = run_script(
        "pwd; echo $WORD >&2; cat; exit 7",
        (struct process_request){.quiet = true, .folder = "/", .environment = environment});
    CHECK_EQ(result.status, 7);
    CHECK_EQ(result.signal, 0);
    CHECK_STR(result.output, "/\nown\n");
    free(result.output);

    result = run_script("kill -USR1 $$", (struct process_request){0});
    CHECK_EQ(result.status, 128 + SIGUSR1);
    CHECK_EQ(result.signal, SIGUSR1);
    CHECK(!result.output && !result.timed_out);
}

static void keeps_both_ends_of_long_output(void)
{
    struct process_result result = run_script("echo first; head -c 3000000 /dev/zero; echo last",
                                              (struct process_request){.quiet = true});
    CHECK(starts_with(result.output, "first\n") && strlen(result.output) < 300000);
    CHECK_CONTAINS(result.output, "left out");
    CHECK_STR(result.output + strlen(result.output) - 6, " last\n");
    free(result.output);
}

static void names_the_cause_of_a_failed_start(void)
{
    char missing[] = "envrace-no-such-command", *arguments[] = {missing, NULL};
    struct process_result result;
    struct error error;
    CHECK(!process_run(&(struct process_request){.arguments = arguments}, &result, &error));
    CHECK_CONTAINS(error.message, "envrace-no-such-command: command not found");
    CHECK(!process_run(&(struct process_request){.program = "/", .arguments = arguments}, &result,
                       &error));
    CHECK_CONTAINS(error.message, strerror(EACCES));
    CHECK(!process_run(&(struct process_request){.arguments = arguments, .folder = "/no/such"},
                       &result, &error));
    CHECK_CONTAINS(error.message, "/no/such");
}

static void count_one_byte(void *count)
{
    char byte;
    *(ssize_t *)count += read(lifeline, &byte, 1);
}

static void drains_the_watched_descriptor(void)
{
    ssize_t count = 0;
    open_lifeline();
    run_script("printf %01000d 0 >&9", (struct process_request){.watched_fd = lifeline,
                                                                .on_readable = count_one_byte,
                                                                .context = &count});
    CHECK_EQ(count, 1000);
}

static void time_limit_ends_everything(void)
{
    open_lifeline();
    struct process_result result = run_script(
        "sleep 60 & sleep 60", (struct process_request){.quiet = true, .time_limit = 0.2});
    CHECK(result.timed_out && result.signal == SIGKILL);
    CHECK(all_have_ended(0));
    free(result.output);
}

static void only_the_users_own_command_may_leave_a_daemon(void)
{
    open_lifeline();
    run_script("\"$0\" detach", (struct process_request){0});
    pid_t daemon = detached_process();
    int daemons_lifeline = lifeline;

    open_lifeline();
    free(run_script("\"$0\" detach; sleep 60 &", (struct process_request){.quiet = true}).output);
    CHECK(all_have_ended(0));

    lifeline = daemons_lifeline;
    CHECK(!all_have_ended(0));
    kill(daemon, SIGKILL);
    CHECK(all_have_ended(HANG_MS));
}

/* The tool is a child here, since an interrupt is remembered for good. */
static int tool_after_signal(int number, bool quiet)
{
    open_lifeline();
    pid_t tool = fork();
    if (tool == 0) {
        process_catch_interrupts();
        struct process_request request = {.quiet = quiet};
        bool ended = run_script("\"$0\" detach; exec sleep 60", request).signal == number;
        bool next_refused = run_script("exit 0", request).status == 128 + number;
        _exit(!(ended && next_refused && process_interrupted() == number));
    }
    detached_process();
    kill(tool, number);
    int status = -1;
    waitpid(tool, &status, 0);
    return status;
}

static void interrupt_ends_everything(void)
{
    CHECK_EQ(tool_after_signal(SIGTERM, false), 0);
    CHECK(all_have_ended(0));
    CHECK_EQ(tool_after_signal(SIGHUP, true), 0);
    CHECK(all_have_ended(0));
}

/* Many programs take a second SIGINT for an order to abort without cleaning up. */
static void ctrl_c_reaches_the_command_once(void)
{
    open_lifeline();
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    pid_t tool = fork();
    if (tool == 0) {
        REQUIRE(setsid() > 0 && open(ptsname(terminal), O_RDWR) >= 0);
        signal(SIGINT, SIG_DFL);
        process_catch_interrupts();
        run_script("exec \"$0\" count interrupts", (struct process_request){0});
        _exit(process_interrupted());
    }
    detached_process();
    REQUIRE(write(terminal, "\x03", 1) == 1);
    int status = 0;
    char marks[8];
    waitpid(tool, &status, 0);
    CHECK_EQ(WEXITSTATUS(status), SIGINT);
    close(LIFELINE);
    CHECK_EQ(read(lifeline, marks, sizeof marks), 1);
    CHECK(all_have_ended(0));
    close(terminal);
}

static void quiet_command_dies_with_the_tool(void)
{
    CHECK_EQ(tool_after_signal(SIGKILL, true), SIGKILL);
    CHECK(all_have_ended(HANG_MS));
}

/* Not on macOS. Asked in a child, because asking makes it so. */
static bool orphans_can_be_followed(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(!system_adopt_orphans());
    REQUIRE(waitpid(child, &status, 0) == child);
    if (status != 0)
        fputs("this system cannot follow orphans that leave their group; not tested\n", stderr);
    return status == 0;
}

int main(int argc, char **argv)
{
    if (argc > 2)
        count_interrupts();
    if (argc > 1)
        return detach();
    self = argv[0];
    signal(SIGHUP, SIG_DFL);
    RUN(gives_status_output_folder_and_environment);
    RUN(keeps_both_ends_of_long_output);
    RUN(names_the_cause_of_a_failed_start);
    RUN(drains_the_watched_descriptor);
    RUN(time_limit_ends_everything);
    if (orphans_can_be_followed()) {
        RUN(only_the_users_own_command_may_leave_a_daemon);
        RUN(interrupt_ends_everything);
        RUN(ctrl_c_reaches_the_command_once);
        RUN(quiet_command_dies_with_the_tool);
    }
    return check_status();
}
