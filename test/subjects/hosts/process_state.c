/* Descriptors, signal handling, errno and dlerror, before and after closing every descriptor. */
#include "host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    DESCRIPTORS = 1100,
    FILES = 8
};

static void *use_environment(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    errno = EDOM;
    pthread_mutex_lock(&mutex);
    MUST(reads_right() && !getenv("HOST_ABSENT") && unsetenv("HOST_ABSENT") == 0);
    pthread_mutex_unlock(&mutex);
    MUST(errno == EDOM);
    return unused;
}

static void describe(FILE *out)
{
    sigset_t blocked;
    struct sigaction action;
    stack_t alternate;

    for (int fd = 0; fd < DESCRIPTORS; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            fprintf(out, "descriptor %d\n", fd);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++)
        if (sigaction(number, NULL, &action) == 0)
            fprintf(out, "signal %d: %d %d\n", number, action.sa_handler == SIG_DFL,
                    sigismember(&blocked, number));
    sigaltstack(NULL, &alternate);
    fprintf(out, "alternate stack %d, umask %o\n", alternate.ss_flags, (unsigned)umask(022));
}

int main(void)
{
    printf("errno at start %d\n", errno);
    MUST(!dlopen("no-such-library", RTLD_NOW));
    use_environment(NULL);
    finish(start(use_environment, NULL));
    printf("dlerror kept %d\n", dlerror() != NULL);
    describe(stdout);
    fflush(stdout);

    /* Whoever kept a descriptor's number would now use one of these files. */
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        close(fd);
    for (int fd = 0; fd < FILES; fd++)
        if (open("scratch", O_RDWR | O_CREAT, 0600) != fd || pwrite(fd, "data", 4, 0) != 4)
            return 1;
    finish(start(use_environment, NULL));
    for (int fd = 0; fd < FILES; fd++)
        if (lseek(fd, 0, SEEK_CUR) != 0 || lseek(fd, 0, SEEK_END) != 4)
            return 2;
    return dup(0) == FILES ? 0 : 3;
}
