/* filter kill|refuse|allow COMMAND...: run COMMAND under a seccomp filter that does that with the
 * calls of debuggers and of the network. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ON_CALL(name, action)                                                                      \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

static int install(const char *mode)
{
    unsigned action = strcmp(mode, "kill") == 0     ? SECCOMP_RET_KILL_PROCESS
                      : strcmp(mode, "refuse") == 0 ? SECCOMP_RET_ERRNO | EPERM
                                                    : SECCOMP_RET_ALLOW;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        ON_CALL(process_vm_readv, action),
        ON_CALL(ptrace, action),
        ON_CALL(socket, action),
        ON_CALL(connect, action),
        ON_CALL(sendto, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter);
}

int main(int argc, char **argv)
{
    if (argc < 3 || install(argv[1]))
        return 2;
    if (strcmp(argv[2], "socket") == 0) /* shows that the filter works */
        return syscall(SYS_socket, -1, 0, 0) >= 0;
    execvp(argv[2], argv + 2);
    return 127;
}
