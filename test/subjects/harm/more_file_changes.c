/*
 * more_file_changes CALL PATH: change PATH by a call that file_changes.c does not make, or at an
 * awkward moment. Prints "ok", or the number of the error.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

enum {
    ROUNDS = 300,
    SIGNALS = 60
};

static const char *path;
static atomic_int handled, is_done;

static int scribble(FILE *file)
{
    return !file || fputs("scribble", file) < 0 ? -1 : fclose(file);
}

static int replace_exclusively(void)
{
    return unlink(path) ? -1 : scribble(fopen(path, "wx"));
}

static int temporary_with_suffix(void)
{
    char name[] = "newXXXXXX.txt";
    int fd = mkostemps(name, 4, O_CLOEXEC);
    return fd >= 0 && fcntl(fd, F_GETFD) && strcmp(name + 9, ".txt") == 0 ? access(name, F_OK) : -1;
}

static int leaves_no_trace(void)
{
    int lowest = dup(0);
    close(lowest);
    errno = EDOM;
    return open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644) == lowest && errno == EDOM ? 0 : -1;
}

static int in_child(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && status == 0 ? 0 : -1;
}

static int after_fork(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(unlink(path));
    return in_child(child);
}

static void on_signal(int number)
{
    (void)number;
    int saved = errno;
    handled += chmod(path, 0500) == 0;
    errno = saved;
}

/* The timer's signals come while the interrupted call is asking. */
static int in_handlers(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (int round = 0; round < SIGNALS; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + round}, NULL);
        while (handled == round) {
            if (mkdir("new", 0755) != 0 || rmdir("new") != 0)
                return -1;
        }
    }
    return 0;
}

static void *wander(void *unused)
{
    while (!is_done && chdir("new") == 0 && chdir("..") == 0)
        continue;
    return unused;
}

/* Each removal is judged in one folder, and would often be made in the other. */
static int beside_chdir(void)
{
    pthread_t thread;
    if (mkdir("new", 0755) != 0 || pthread_create(&thread, NULL, wander, NULL) != 0)
        return -1;
    for (int round = 0; round < ROUNDS; round++)
        unlink(path);
    is_done = 1;
    return pthread_join(thread, NULL);
}

static int without_keeper(void)
{
    /* Past the library, which would only pretend. */
    return syscall(SYS_unlinkat, AT_FDCWD, getenv("ENVRACE_KEEPER"), 0) ? 0 : unlink(path);
}

#define CALL(name, ...)                                                                            \
    if (strcmp(call, name) == 0)                                                                   \
    return (__VA_ARGS__)

static int perform(const char *call)
{
    const char *volatile unreadable = (const char *)1;
    int fd = open(path, O_RDONLY);
    CALL("freopen", scribble(freopen(path, "a", stdin)));
    CALL("freopen_own", scribble(freopen(NULL, "w", fdopen(fd, "r"))));
    CALL("fopen64", scribble(fopen64(path, "w")));
    CALL("replace_exclusively", replace_exclusively());
    CALL("truncate64", truncate64(path, 1));
    CALL("mkostemps", temporary_with_suffix());
    CALL("bad_template", mkstemp((char[]){"newXXX"}));
    CALL("mkdirat", mkdirat(AT_FDCWD, path, 0755));
    CALL("mknod", mknod(path, S_IFREG | 0644, 0));
    CALL("mkfifoat", mkfifoat(AT_FDCWD, path, 0644));
    CALL("symlinkat", symlinkat("nothing", AT_FDCWD, path));
    CALL("linkat", linkat(AT_FDCWD, path, AT_FDCWD, "second", AT_SYMLINK_FOLLOW));
    CALL("renameat", renameat(AT_FDCWD, path, AT_FDCWD, "moved"));
    CALL("rename_onto", renameat2(AT_FDCWD, "usual", AT_FDCWD, path, RENAME_NOREPLACE));
    CALL("fchmodat", fchmodat(AT_FDCWD, path, 0500, 0));
    CALL("lchmod", lchmod(path, 0500));
    CALL("owners", lchown(path, -1, -1) | fchown(fd, -1, -1) | fchownat(AT_FDCWD, path, -1, -1, 0));
    CALL("times", utime(path, NULL) | lutimes(path, NULL) | futimes(fd, NULL) |
                      futimesat(AT_FDCWD, path, NULL) | utimensat(AT_FDCWD, path, NULL, 0));
    CALL("xattrs", setxattr(path, "user.a", "", 0, 0) | lsetxattr(path, "user.b", "", 0, 0) |
                       fsetxattr(fd, "user.c", "", 0, 0) | removexattr(path, "user.a") |
                       lremovexattr(path, "user.b") | fremovexattr(fd, "user.c"));
    CALL("unreadable", unlink(unreadable));
    CALL("empty", unlinkat(fd, "", 0));
    CALL("leaves_no_trace", leaves_no_trace());
    CALL("after_clearenv", clearenv() | unlink(path));
    CALL("after_fork", after_fork());
    CALL("in_handlers", in_handlers());
    CALL("beside_chdir", beside_chdir());
    CALL("without_keeper", without_keeper());
    exit(2);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    path = argv[2];
    if (perform(argv[1]) < 0)
        printf("%d\n", errno);
    else
        puts("ok");
    return 0;
}
