/* Each OS has its own names for the times in a struct stat. */
#ifndef ENVRACE_BASE_FILE_TIMES_H
#define ENVRACE_BASE_FILE_TIMES_H

#include <stdbool.h>
#include <sys/stat.h>

struct file_times {
    struct timespec accessed;
    struct timespec modified;
    struct timespec changed; /* its content, its attributes or its name */
};

struct file_times file_times_of(const struct stat *status);

static inline bool file_time_is_later(struct timespec one, struct timespec other)
{
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

/* Of the file at PATH, which STATUS describes. Its time of change where that is not kept. */
struct timespec file_birth_time(const char *path, const struct stat *status);

#endif
