#include "launch/sandbox/platform/linux/ports.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The table has the listening sockets first, and only they have no peer. */
static bool table_has(pid_t process, const char *table, unsigned port)
{
    char line[256], wanted[sizeof ":FFFF 0"];
    snprintf(line, sizeof line, "/proc/%d/net/%s", (int)process, table);
    snprintf(wanted, sizeof wanted, ":%04hX 0", (unsigned short)port);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    bool has = false;
    for (int row = 0; !has && fgets(line, sizeof line, file); row++) {
        if (row && !strstr(line, ":0000 0A "))
            break;
        has = strstr(line, wanted);
    }
    fclose(file);
    return has;
}

/* Reading a table takes the kernel milliseconds, since it goes through every connection. This asks
 * for the listeners alone. */
static bool others_listen(int family, unsigned port, const struct map *own)
{
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } question = {{.nlmsg_len = sizeof question,
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
                  {.sdiag_family = (uint8_t)family,
                   .sdiag_protocol = IPPROTO_TCP,
                   .idiag_states = 1 << TCP_LISTEN,
                   .id.idiag_sport = htons((uint16_t)port)}};
    struct {
        struct nlmsghdr head;
        union {
            int error;
            struct inet_diag_msg listener;
        };
    } answer = {0};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return true;
    bool is_answered = send(fd, &question, sizeof question, 0) == sizeof question &&
                       recv(fd, &answer, sizeof answer, 0) > (ssize_t)sizeof answer.head;
    close(fd);
    if (is_answered && answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY)
        return !map_get(own, &(ino_t){answer.listener.idiag_inode}, sizeof(ino_t));
    return !is_answered || answer.head.nlmsg_type != NLMSG_DONE || answer.error;
}

bool port_is_served_by_others(unsigned port, const struct map *own)
{
    return others_listen(AF_INET, port, own) || others_listen(AF_INET6, port, own);
}

bool port_is_served(pid_t process, unsigned port)
{
    if (process == getpid() && !port_is_served_by_others(port, &(struct map){0}))
        return false;
    return table_has(process, "tcp", port) || table_has(process, "tcp6", port);
}
