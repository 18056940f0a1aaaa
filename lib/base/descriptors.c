#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
};

void descriptors_keep_private(int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int moved = fcntl(fds[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(fds[i]);
        fds[i] = moved;
    }
}

bool descriptors_send(int socket, const void *bytes, size_t size, const int *fds, size_t count)
{
    union control control = {.head = {.cmsg_len = CMSG_LEN(count * sizeof(int)),
                                      .cmsg_level = SOL_SOCKET,
                                      .cmsg_type = SCM_RIGHTS}};
    if (count)
        memcpy(CMSG_DATA(&control.head), fds, count * sizeof(int));
    for (size_t done = 0; done < size;) {
        bool has_fds = count && !done;
        struct iovec rest = {(char *)(uintptr_t)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &rest,
                                 .msg_iovlen = 1,
                                 .msg_control = has_fds ? &control : NULL,
                                 .msg_controllen = has_fds ? CMSG_SPACE(count * sizeof(int)) : 0};
        ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool descriptors_receive(int socket, void *bytes, size_t size, int fds[MOST_DESCRIPTORS],
                         size_t *count)
{
    if (count)
        *count = 0;
    for (size_t done = 0; done < size;) {
        union control control;
        struct iovec rest = {(char *)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &rest,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        ssize_t got = recvmsg(socket, &message, 0);
        if (!got || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
        if (got > 0 && count && CMSG_FIRSTHDR(&message)) {
            *count = (control.head.cmsg_len - CMSG_LEN(0)) / sizeof(int);
            memcpy(fds, CMSG_DATA(&control.head), *count * sizeof(int));
            descriptors_keep_private(fds, *count);
        }
    }
    return true;
}
