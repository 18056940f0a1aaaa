#include "launch/sandbox/platform/linux/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#elif defined(__i386__)
#define OWN_ARCH AUDIT_ARCH_I386
#else
#error "the system calls of this CPU are not known"
#endif

/* Newer than some systems' headers. These numbers are the same on every CPU. */
enum {
    CALL_IO_URING_SETUP = 425,
    CALL_MOVE_MOUNT = 429,
    CALL_OPENAT2 = 437,
    CALL_FACCESSAT2 = 439,
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    CALL_REMOVEXATTRAT = 466,
    CALL_FILE_SETATTR = 469,
    FIRST_UNKNOWN_CALL = 470,
    FILTER_WAIT_KILLABLE = 1 << 5
};

#define BUFFER(number, type) .buffer = (number), .size = sizeof(type)
typedef char statx_status[256];

static const struct call calls[] = {
    {SYS_openat, CHANGE_OPEN, {1, 2}, .flags = 3},
    {CALL_OPENAT2, CHANGE_OPEN, {1, 2}, .flags = 3, .form = FORM_OPEN_HOW},
    {SYS_truncate, CHANGE_OPEN, {0, 1}, .form = FORM_TRUNCATE},
    {SYS_mkdirat, CHANGE_CREATE, {1, 2}, .type = S_IFDIR},
    {SYS_mknodat, CHANGE_CREATE, {1, 2}, .form = FORM_PLAIN},
    {SYS_symlinkat, CHANGE_CREATE, {2, 3}, .buffer = 1},
    {SYS_bind, CHANGE_CREATE, {0, 2}, .type = S_IFSOCK, .form = FORM_SOCKET},
    {SYS_unlinkat, CHANGE_UNLINK, {1, 2}, .flags = 3},
    {SYS_renameat, CHANGE_RENAME, {3, 4}, .source = {1, 2}},
    {SYS_renameat2, CHANGE_RENAME, {3, 4}, .source = {1, 2}, .flags = 5},
    {SYS_linkat, CHANGE_LINK, {3, 4}, .source = {1, 2}, .flags = 5},
    {SYS_fchmod, CHANGE_MODE, {1, 0}, .mode = 2},
    {SYS_fchmodat, CHANGE_MODE, {1, 2}, .mode = 3},
    {CALL_FCHMODAT2, CHANGE_MODE, {1, 2}, .mode = 3, .flags = 4},
    {SYS_fchown, CHANGE_ATTRIBUTES, {1, 0}, .form = FORM_PLAIN},
    {SYS_fchownat, CHANGE_ATTRIBUTES, {1, 2}, .flags = 5},
    {SYS_utimensat, CHANGE_ATTRIBUTES, {1, 2}, .flags = 4, BUFFER(3, struct timespec[2])},
    {SYS_setxattr, CHANGE_ATTRIBUTES, {0, 1}, .form = FORM_POINTERS},
    {SYS_lsetxattr, CHANGE_ATTRIBUTES, {0, 1}, .stops_at_link = true, .form = FORM_POINTERS},
    {SYS_fsetxattr, CHANGE_ATTRIBUTES, {1, 0}, .form = FORM_POINTERS},
    {CALL_SETXATTRAT, CHANGE_ATTRIBUTES, {1, 2}, .flags = 3, .form = FORM_POINTERS},
    {SYS_removexattr, CHANGE_ATTRIBUTES, {0, 1}, .form = FORM_POINTERS},
    {SYS_lremovexattr, CHANGE_ATTRIBUTES, {0, 1}, .stops_at_link = true, .form = FORM_POINTERS},
    {SYS_fremovexattr, CHANGE_ATTRIBUTES, {1, 0}, .form = FORM_POINTERS},
    {CALL_REMOVEXATTRAT, CHANGE_ATTRIBUTES, {1, 2}, .flags = 3, .form = FORM_POINTERS},
    {CALL_FILE_SETATTR, CHANGE_ATTRIBUTES, {1, 2}, .flags = 5, .form = FORM_POINTERS},
    {SYS_ioctl, CHANGE_ATTRIBUTES, {1, 0}, .form = FORM_POINTERS},
    {SYS_mount, CHANGE_CREATE, .form = FORM_MOUNT},
    {CALL_MOVE_MOUNT, CHANGE_CREATE, .form = FORM_MOUNT},
    {SYS_statx, CHANGE_NOTHING, {1, 2}, .flags = 3, BUFFER(5, statx_status)},
    {SYS_faccessat, CHANGE_NOTHING, {1, 2}, .form = FORM_PLAIN},
    {CALL_FACCESSAT2, CHANGE_NOTHING, {1, 2}, .flags = 4},
    {SYS_readlinkat,
     CHANGE_NOTHING,
     {1, 2},
     .buffer = 3,
     .stops_at_link = true,
     .form = FORM_READLINK},
    {SYS_getxattr, CHANGE_NOTHING, {0, 1}, .form = FORM_POINTERS},
    {SYS_lgetxattr, CHANGE_NOTHING, {0, 1}, .stops_at_link = true, .form = FORM_POINTERS},
    {SYS_listxattr, CHANGE_NOTHING, {0, 1}, .form = FORM_POINTERS},
    {SYS_llistxattr, CHANGE_NOTHING, {0, 1}, .stops_at_link = true, .form = FORM_POINTERS},
    {SYS_chdir, CHANGE_NOTHING, {0, 1}, .form = FORM_ENTERS},
    {SYS_execve, CHANGE_NOTHING, {0, 1}, .form = FORM_ENTERS},
    {SYS_execveat, CHANGE_NOTHING, {1, 2}, .flags = 5, .form = FORM_ENTERS},
    {SYS_connect, CHANGE_NOTHING, {0, 2}, .form = FORM_SOCKET},
    {SYS_getdents64, CHANGE_NOTHING, .form = FORM_LISTING},
#ifdef SYS_open
    {SYS_open, CHANGE_OPEN, {0, 1}, .flags = 2},
    {SYS_creat, CHANGE_OPEN, {0, 1}, .form = FORM_CREAT},
    {SYS_mkdir, CHANGE_CREATE, {0, 1}, .type = S_IFDIR},
    {SYS_mknod, CHANGE_CREATE, {0, 1}, .form = FORM_PLAIN},
    {SYS_symlink, CHANGE_CREATE, {0, 2}, .buffer = 1},
    {SYS_unlink, CHANGE_UNLINK, {0, 1}, .form = FORM_PLAIN},
    {SYS_rmdir, CHANGE_RMDIR, {0, 1}, .form = FORM_PLAIN},
    {SYS_rename, CHANGE_RENAME, {0, 2}, .source = {0, 1}},
    {SYS_link, CHANGE_LINK, {0, 2}, .source = {0, 1}},
    {SYS_chmod, CHANGE_MODE, {0, 1}, .mode = 2},
    {SYS_chown, CHANGE_ATTRIBUTES, {0, 1}, .form = FORM_PLAIN},
    {SYS_lchown, CHANGE_ATTRIBUTES, {0, 1}, .stops_at_link = true},
    {SYS_utime, CHANGE_ATTRIBUTES, {0, 1}, BUFFER(2, struct utimbuf)},
    {SYS_utimes, CHANGE_ATTRIBUTES, {0, 1}, BUFFER(2, struct timeval[2])},
    {SYS_futimesat, CHANGE_ATTRIBUTES, {1, 2}, BUFFER(3, struct timeval[2])},
    {SYS_access, CHANGE_NOTHING, {0, 1}, .form = FORM_PLAIN},
    {SYS_readlink,
     CHANGE_NOTHING,
     {0, 1},
     .buffer = 2,
     .stops_at_link = true,
     .form = FORM_READLINK},
#endif
#ifdef SYS_newfstatat
    {SYS_newfstatat, CHANGE_NOTHING, {1, 2}, .flags = 4, BUFFER(3, struct stat)},
    {SYS_statfs, CHANGE_NOTHING, {0, 1}, BUFFER(2, struct statfs)},
#endif
#ifdef __x86_64__
    {SYS_stat, CHANGE_NOTHING, {0, 1}, BUFFER(2, struct stat)},
    {SYS_lstat, CHANGE_NOTHING, {0, 1}, BUFFER(2, struct stat), .stops_at_link = true},
#endif
#ifdef SYS_truncate64
    {SYS_truncate64, CHANGE_OPEN, {0, 1}, .form = FORM_TRUNCATE},
    {SYS_chown32, CHANGE_ATTRIBUTES, {0, 1}, .form = FORM_PLAIN},
    {SYS_lchown32, CHANGE_ATTRIBUTES, {0, 1}, .stops_at_link = true},
    {SYS_fchown32, CHANGE_ATTRIBUTES, {1, 0}, .form = FORM_PLAIN},
    {SYS_utimensat_time64, CHANGE_ATTRIBUTES, {1, 2}, .flags = 4, .form = FORM_POINTERS},
#endif
};

const struct call *call_numbered(long number)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (calls[i].number == number)
            return &calls[i];
    }
    return NULL;
}

typedef VEC(struct sock_filter) program;

static void load(program *filter, size_t offset)
{
    VEC_PUSH(*filter, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset));
}

static void skip_unless(program *filter, uint16_t test, uint32_t operand, uint8_t count)
{
    VEC_PUSH(*filter, (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, operand, 0, count));
}

static void decide(program *filter, uint32_t action)
{
    VEC_PUSH(*filter, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action));
}

/* Those of chattr, which work on a descriptor that is open only for reading. */
static void add_ioctl(program *filter)
{
    static const uint32_t requests[] = {FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR};
    skip_unless(filter, BPF_JEQ, SYS_ioctl, 2 * COUNT_OF(requests) + 2);
    load(filter, offsetof(struct seccomp_data, args) + sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        skip_unless(filter, BPF_JEQ, requests[i], 1);
        decide(filter, SECCOMP_RET_USER_NOTIF);
    }
    decide(filter, SECCOMP_RET_ALLOW);
}

/* A connection is always stopped, to tell whether it needs the machine's network. */
static void add_call(program *filter, const struct call *call, bool stops_looks)
{
    if (!stops_looks && call->kind == CHANGE_NOTHING && call->form != FORM_SOCKET)
        return;
    bool may_only_read = !stops_looks && call->kind == CHANGE_OPEN && call->form == FORM_PLAIN;
    skip_unless(filter, BPF_JEQ, (uint32_t)call->number, may_only_read ? 4 : 1);
    if (may_only_read) {
        load(filter, offsetof(struct seccomp_data, args) + (call->flags - 1U) * sizeof(uint64_t));
        skip_unless(filter, BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, 1);
    }
    decide(filter, SECCOMP_RET_USER_NOTIF);
    if (may_only_read)
        decide(filter, SECCOMP_RET_ALLOW);
}

/* What could change a file unseen fails as on an older kernel: io_uring, a call that is newer than
 * the table, and the calls of another CPU. */
static program make_filter(bool stops_looks)
{
    program filter = {0};
    load(&filter, offsetof(struct seccomp_data, arch));
    VEC_PUSH(filter, (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0));
    decide(&filter, SECCOMP_RET_KILL_PROCESS);
    load(&filter, offsetof(struct seccomp_data, nr));
    skip_unless(&filter, BPF_JGE, FIRST_UNKNOWN_CALL, 1);
    decide(&filter, SECCOMP_RET_ERRNO | ENOSYS);
    skip_unless(&filter, BPF_JEQ, CALL_IO_URING_SETUP, 1);
    decide(&filter, SECCOMP_RET_ERRNO | ENOSYS);
    add_ioctl(&filter);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        add_call(&filter, &calls[i], stops_looks);
    decide(&filter, SECCOMP_RET_ALLOW);
    return filter;
}

static int install(const program *filter)
{
    struct sock_fprog code = {(unsigned short)filter->count, filter->items};
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    /* From Linux 5.19, a signal can be kept from repeating a call that has been answered. */
    long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | FILTER_WAIT_KILLABLE, &code);
    if (fd < 0 && errno == EINVAL)
        fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &code);
    return (int)fd;
}

/* Before Linux 5.9 a listener can be had, but cannot give all of its answers. */
static bool can_answer(int listener)
{
    struct seccomp_notif_addfd for_nobody = {.srcfd = (uint32_t)listener};
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &for_nobody) != 0 && errno == ENOENT;
}

int calls_filter(bool stops_looks)
{
    program filter = make_filter(stops_looks);
    int fd = install(&filter);
    if (fd < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0)
        fd = install(&filter);
    VEC_FREE(filter);
    return fd >= 0 && can_answer(fd) ? fd : -1;
}
