#ifndef ENVRACE_PATCH_PLATFORM_FILE_TIME_H
#define ENVRACE_PATCH_PLATFORM_FILE_TIME_H

#include <sys/stat.h>

/* When the file was last written. Each OS has its own name for the field. */
struct timespec file_time(const struct stat *status);

#endif
