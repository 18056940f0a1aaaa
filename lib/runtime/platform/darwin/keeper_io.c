/* Selects the forms of libc's functions that are no cancellation points. */
#define __DARWIN_NON_CANCELABLE 1

#include "runtime/platform/keeper_io.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/platform/darwin/keep_errno.h"
#include "runtime/platform/platform.h"
#include "trace/hash.h"

enum {
    CONNECT_TRIES = 500,
    CONNECT_PAUSE_NS = 2000000,
    REMEMBERED_GRANTS = 1024
};

/* In libSystem, but in no public header. */
int64_t sandbox_extension_consume(const char *token);

/* A full queue refuses a connection here, where Linux would wait. */
static int connect_to(const struct sockaddr_un *keeper)
{
    for (int tries = 0; tries < CONNECT_TRIES; tries++) {
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        if (fd < 0)
            break;
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        fcntl(fd, F_SETNOSIGPIPE, 1);
        if (connect(fd, (const struct sockaddr *)keeper, sizeof *keeper) == 0)
            return fd;
        bool may_be_full = errno == ECONNREFUSED;
        close(fd);
        if (!may_be_full)
            break;
        nanosleep(&(struct timespec){.tv_nsec = CONNECT_PAUSE_NS}, NULL);
    }
    return -1;
}

bool platform_ask(const struct sockaddr_un *keeper, const struct question *question,
                  struct reply *reply)
{
    KEEP_ERRNO;
    sigset_t all, old_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old_mask);
    int fd = connect_to(keeper);
    bool is_answered = fd >= 0 && write(fd, question, sizeof *question) == sizeof *question &&
                       recv(fd, reply, sizeof *reply, MSG_WAITALL) == sizeof *reply;
    if (fd >= 0)
        close(fd);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    return is_answered;
}

bool platform_exists(const char *path)
{
    KEEP_ERRNO;
    return access(path, F_OK) == 0;
}

/* The kernel keeps each one that it is given, and most calls get one that came before. */
void platform_take_grant(const char *grant)
{
    KEEP_ERRNO;
    static _Atomic uint64_t taken[REMEMBERED_GRANTS];
    uint64_t key = hash_text(grant);
    if (taken[key % REMEMBERED_GRANTS] != key && sandbox_extension_consume(grant) >= 0)
        taken[key % REMEMBERED_GRANTS] = key;
}
