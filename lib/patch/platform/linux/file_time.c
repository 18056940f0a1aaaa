#include "patch/platform/file_time.h"

struct timespec file_time(const struct stat *status)
{
    return status->st_mtim;
}
