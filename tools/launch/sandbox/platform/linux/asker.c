#include "launch/sandbox/asker.h"

#include <sys/socket.h>
#include <unistd.h>

#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/platform/linux/watch.h"

/* In a namespace of its own, a process knows itself and its threads by other numbers. */
struct asker asker_identify(int connection, const struct question *question)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return (struct asker){peer.pid,
                          (uint32_t)peer.pid == question->pid ? (pid_t)question->thread : peer.pid};
}

bool asker_base(struct asker asker, int base, char path[PATH_MAX])
{
    char link[CALLER_LINK_BYTES];
    caller_start(asker.task, base, "", link);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    return *path == '/';
}

int asker_resolve(const struct sandbox *sandbox, struct asker asker, int base, const char *text,
                  bool follows_link, struct target *target)
{
    return caller_resolve(asker.task, base, text, follows_link, &sandbox->watch->mounts, target);
}

/* Mounts take no grants. */
void asker_admit(const struct journal *journal, const char *path, char grant[QUESTION_GRANT_BYTES])
{
    (void)journal, (void)path;
    *grant = '\0';
}
