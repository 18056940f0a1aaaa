#include "runtime/platform/linux/hooks_syscalls.h"

#include "runtime/hooks/files.h"
#include "runtime/platform/linux/hooks_children.h"

/* The same on every CPU, and missing from older headers. */
enum {
    SYSCALL_OPENAT2 = 437,
    SYSCALL_FACCESSAT2 = 439,
    SYSCALL_FCHMODAT2 = 452
};

/* Which of a call's arguments are paths: bit N for argument N. */
enum shape {
    FIRST = 1 << 0,
    SECOND = 1 << 1,
    THIRD = 1 << 2,
    FOURTH = 1 << 3,
    BASED = 1 << 4,   /* each follows the descriptor that it is relative to */
    CREATES = 1 << 5, /* it uses the umask */
    OPENS = 1 << 6,   /* the argument after the path says whether it does */
};

static const struct {
    uint16_t number;
    uint8_t shape;
} calls[] = {
    {SYS_openat, SECOND | BASED | OPENS},
    {SYSCALL_OPENAT2, SECOND | BASED | OPENS},
    {SYS_statx, SECOND | BASED},
    {SYS_faccessat, SECOND | BASED},
    {SYSCALL_FACCESSAT2, SECOND | BASED},
    {SYS_readlinkat, SECOND | BASED},
    {SYS_unlinkat, SECOND | BASED},
    {SYS_fchmodat, SECOND | BASED},
    {SYSCALL_FCHMODAT2, SECOND | BASED},
    {SYS_fchownat, SECOND | BASED},
    {SYS_utimensat, SECOND | BASED},
    {SYS_name_to_handle_at, SECOND | BASED},
    {SYS_mkdirat, SECOND | BASED | CREATES},
    {SYS_mknodat, SECOND | BASED | CREATES},
    {SYS_symlinkat, THIRD | BASED},
    {SYS_linkat, SECOND | FOURTH | BASED},
    {SYS_renameat2, SECOND | FOURTH | BASED},
    {SYS_truncate, FIRST},
    {SYS_statfs, FIRST},
    {SYS_getxattr, FIRST},
    {SYS_lgetxattr, FIRST},
    {SYS_setxattr, FIRST},
    {SYS_lsetxattr, FIRST},
    {SYS_listxattr, FIRST},
    {SYS_llistxattr, FIRST},
    {SYS_removexattr, FIRST},
    {SYS_lremovexattr, FIRST},
    {SYS_inotify_add_watch, SECOND},
    {SYS_getcwd, 0},
    {SYS_chdir, 0},
    {SYS_fchdir, 0},
    {SYS_umask, 0},
#ifdef SYS_renameat
    {SYS_renameat, SECOND | FOURTH | BASED},
#endif
#ifdef SYS_newfstatat
    {SYS_newfstatat, SECOND | BASED},
#endif
#ifdef SYS_stat64
    {SYS_stat64, FIRST},
    {SYS_lstat64, FIRST},
    {SYS_fstatat64, SECOND | BASED},
#endif
#ifdef SYS_open /* newer CPUs have none of these */
    {SYS_open, FIRST | OPENS},
    {SYS_creat, FIRST | CREATES},
    {SYS_mkdir, FIRST | CREATES},
    {SYS_mknod, FIRST | CREATES},
    {SYS_access, FIRST},
    {SYS_stat, FIRST},
    {SYS_lstat, FIRST},
    {SYS_readlink, FIRST},
    {SYS_unlink, FIRST},
    {SYS_rmdir, FIRST},
    {SYS_chmod, FIRST},
    {SYS_chown, FIRST},
    {SYS_lchown, FIRST},
    {SYS_utimes, FIRST},
    {SYS_symlink, SECOND},
    {SYS_link, FIRST | SECOND},
    {SYS_rename, FIRST | SECOND},
#endif
};

/* -1 for a call that has nothing to do with the folder or the umask. */
static int shape_of(long number)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i].number == number)
            return calls[i].shape;
    }
    return -1;
}

bool syscalls_takes_path(long number)
{
    return shape_of(number) >= 0;
}

static unsigned use_of_opening(long number, long how)
{
    uint64_t flags = (uint64_t)how; /* openat2 has them as the first member of a struct */
    if (number == SYSCALL_OPENAT2 && !platform_peek(&flags, (uintptr_t)how, sizeof flags))
        return 0;
    return use_of_flags((int)flags);
}

static unsigned use_of(long number, const long *arguments)
{
    unsigned shape = (unsigned)shape_of(number);
    unsigned uses = number == SYS_getcwd ? USES_FOLDER : shape & CREATES ? USES_UMASK : 0;
    for (unsigned i = 0; 1U << i <= FOURTH; i++) {
        if (!(shape & 1U << i))
            continue;
        uses |=
            AT(shape & BASED && i ? (int)arguments[i - 1] : AT_FDCWD, (const char *)arguments[i]);
        if (shape & OPENS)
            uses |= use_of_opening(number, arguments[i + 1]);
    }
    return uses;
}

long syscalls_follow(const struct caller *caller, long (*next)(long, ...), long number,
                     const long arguments[6])
{
    struct child_start start;
    struct access change;
    const char *folder = number == SYS_chdir ? (const char *)arguments[0] : NULL;
    bool changes_folder = number == SYS_chdir || number == SYS_fchdir;
    unsigned pending = 0;

    if (number == SYS_execveat)
        start = hooks_executing_at(caller, (int)arguments[0], (const char *)arguments[1],
                                   (char *const *)arguments[3]);
    else if (changes_folder)
        files_begin_chdir(&change, caller, folder);
    else if (number == SYS_umask)
        files_begin_umask(&change, caller);
    else
        pending = files_using(caller, use_of(number, arguments));
    long result = next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                       arguments[5]);
    if (number == SYS_execveat)
        children_started(&start, 0);
    else if (changes_folder)
        files_end_chdir(&change, folder, result == 0);
    else if (number == SYS_umask)
        files_end_umask(&change, (unsigned)arguments[0]);
    files_used(pending);
    return result;
}
