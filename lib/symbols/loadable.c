#include "symbols/loadable.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/loadable_format.h"
#include "symbols/object.h"

enum {
    MAX_INTERPRETERS = 4,
    SCRIPT_LINE_BYTES = 256
};

static const char *obstacle_in(const char *path, unsigned depth);

static bool changes_identity(const struct stat *status)
{
    return (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
           (status->st_mode & S_ISGID && status->st_mode & S_IXGRP && status->st_gid != getgid());
}

static const char *script_obstacle(const char *bytes, size_t size, unsigned depth)
{
    char line[SCRIPT_LINE_BYTES] = {0};
    memcpy(line, bytes, size < sizeof line ? size : sizeof line - 1);
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (depth == MAX_INTERPRETERS || !obstacle_in(interpreter, depth + 1))
        return NULL;
    return "is a script whose interpreter cannot load the library; run it with a dynamically "
           "linked interpreter of your own, or run the program that it starts";
}

static const char *obstacle_in(const char *path, unsigned depth)
{
    struct stat status;
    struct error ignored;
    int fd = regular_file_open(path, &status, &ignored);
    if (fd < 0)
        return NULL;
    size_t size = (size_t)status.st_size;
    char *bytes = size > 2 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    const char *obstacle;
    if (bytes[0] == '#' && bytes[1] == '!')
        obstacle = script_obstacle(bytes, size, depth);
    else if (changes_identity(&status))
        obstacle =
            "is setuid or setgid, so the loader ignores preloads; run a copy without that bit";
    else
        obstacle = executable_format_obstacle(path, fd, bytes, size);
    munmap(bytes, size);
    close(fd);
    return obstacle;
}

const char *executable_obstacle(const char *path)
{
    return obstacle_in(path, 0);
}
