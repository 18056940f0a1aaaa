/*
 * filter MODE COMMAND...: run COMMAND under a seccomp filter. `kill`, `refuse` and `allow` do that
 * with the calls of debuggers and of the network; `strict` kills on every call not listed here.
 * Built with -DON_LOAD, it puts the program that it is linked into under the strict one.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const unsigned suspicious[] = {SYS_process_vm_readv, SYS_ptrace, SYS_socket, SYS_connect,
                                      SYS_sendto};

static const unsigned ordinary[] = {
    /* The library's, as docs/internals/platforms.md lists them. */
    SYS_openat, SYS_close, SYS_read, SYS_write, SYS_pread64, SYS_pwrite64, SYS_fstat,
    SYS_newfstatat, SYS_readlinkat, SYS_getcwd, SYS_fchmod, SYS_fallocate, SYS_flock, SYS_renameat,
    SYS_renameat2, SYS_linkat, SYS_unlinkat, SYS_umask, SYS_fchdir, SYS_mmap, SYS_munmap,
    SYS_mprotect, SYS_madvise, SYS_futex, SYS_sched_yield, SYS_clock_gettime, SYS_getpid,
    SYS_getppid, SYS_gettid, SYS_geteuid, SYS_prlimit64, SYS_kill, SYS_rt_sigprocmask,
    SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_execve, SYS_exit_group,
    /* What the subjects call without it. */
    SYS_brk, SYS_mremap, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_clone, SYS_clone3,
    SYS_exit, SYS_prctl, SYS_rt_sigaction, SYS_sigaltstack, SYS_sched_getaffinity, SYS_getrandom,
    SYS_clock_nanosleep, SYS_ioctl, SYS_fcntl, SYS_lseek, SYS_statx, SYS_chdir, SYS_ppoll,
    SYS_faccessat, SYS_mkdirat, SYS_getdents64,
#ifdef __x86_64__
    SYS_arch_prctl, SYS_access, SYS_poll, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink
#endif
};

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static int install(const unsigned *calls, size_t count, unsigned on_those, unsigned on_others)
{
    struct sock_filter rules[2 * COUNT_OF(ordinary) + 2] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    unsigned short used = 1;
    for (size_t i = 0; i < count; i++) {
        rules[used++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
        rules[used++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, on_those);
    }
    rules[used++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, on_others);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){used, rules});
}

static int enter(const char *mode)
{
    if (strcmp(mode, "strict") == 0)
        return install(ordinary, COUNT_OF(ordinary), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    unsigned action = strcmp(mode, "kill") == 0     ? SECCOMP_RET_KILL_PROCESS
                      : strcmp(mode, "refuse") == 0 ? SECCOMP_RET_ERRNO | EPERM
                                                    : SECCOMP_RET_ALLOW;
    return install(suspicious, COUNT_OF(suspicious), action, SECCOMP_RET_ALLOW);
}

#ifdef ON_LOAD
__attribute__((constructor)) static void on_load(void)
{
    if (enter("strict"))
        _exit(2);
}
#else
int main(int argc, char **argv)
{
    if (argc < 3 || enter(argv[1]))
        return 2;
    if (strcmp(argv[2], "socket") == 0) /* shows that the filter works */
        return syscall(SYS_socket, -1, 0, 0) >= 0;
    execvp(argv[2], argv + 2);
    return 127;
}
#endif
