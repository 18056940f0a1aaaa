#include "runtime/platform/keeper_io.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/platform/linux/kernel.h"

static bool transfer(long call, long fd, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        long part = KERNEL_PADDED(call, fd, bytes + done, size - done, MSG_NOSIGNAL, 0, 0, 0);
        if (part <= 0 && part != -EINTR)
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

bool platform_ask(const struct sockaddr_un *keeper, const struct question *question,
                  struct reply *reply)
{
    uint64_t all = UINT64_MAX, old_mask = 0;
    KERNEL(rt_sigprocmask, SIG_BLOCK, &all, &old_mask, sizeof all);
    long fd = KERNEL(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_answered = fd >= 0 && KERNEL(connect, fd, keeper, sizeof *keeper) == 0 &&
                       transfer(SYS_sendto, fd, (const char *)question, sizeof *question) &&
                       transfer(SYS_recvfrom, fd, (char *)reply, sizeof *reply);
    if (fd >= 0)
        KERNEL(close, fd);
    KERNEL(rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
    return is_answered;
}

bool platform_exists(const char *path)
{
    return KERNEL(faccessat, AT_FDCWD, path, F_OK) == 0;
}

/* The walls here are mounts, and the keeper issues no grants. */
void platform_take_grant(const char *grant)
{
    (void)grant;
}
