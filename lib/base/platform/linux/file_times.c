#include "base/file_times.h"

#include <fcntl.h>

struct file_times file_times_of(const struct stat *status)
{
    return (struct file_times){status->st_atim, status->st_mtim, status->st_ctim};
}

struct timespec file_birth_time(const char *path, const struct stat *status)
{
#ifdef STATX_BTIME /* musl has it from 1.2.5 */
    struct statx more;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &more) == 0 &&
        more.stx_mask & STATX_BTIME)
        return (struct timespec){(time_t)more.stx_btime.tv_sec, (long)more.stx_btime.tv_nsec};
#endif
    (void)path;
    return status->st_ctim;
}
