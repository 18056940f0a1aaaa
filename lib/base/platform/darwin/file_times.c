#include "base/file_times.h"

struct file_times file_times_of(const struct stat *status)
{
    return (struct file_times){status->st_atimespec, status->st_mtimespec, status->st_ctimespec};
}

struct timespec file_birth_time(const char *path, const struct stat *status)
{
    (void)path;
    return status->st_birthtimespec;
}
