#include "base/file_times.h"

struct file_times file_times_of(const struct stat *status)
{
    return (struct file_times){status->st_atim, status->st_mtim, status->st_ctim};
}
