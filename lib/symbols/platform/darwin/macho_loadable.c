#include "base/base.h"
#include "symbols/loadable_format.h"

const char *executable_format_obstacle(const char *path, int fd, const char *bytes, size_t size)
{
    (void)fd;
    (void)bytes;
    (void)size;
    bool is_apples = starts_with(path, "/bin/") || starts_with(path, "/sbin/") ||
                     starts_with(path, "/System/") ||
                     (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/"));
    return is_apples
               ? "is under System Integrity Protection, which drops DYLD_INSERT_LIBRARIES for "
                 "it and its children; give envrace the test binary or cargo itself"
               : NULL;
}
