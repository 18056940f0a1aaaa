/*
 * Lets the macOS keeper run on Linux, with /proc for libproc and nothing for Seatbelt. The
 * library's watch is then the only guard. Each grant is added as a line to the file $GRANTS, if
 * that is set.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/sandbox/platform/darwin/seatbelt.h"
#include "libproc.h"

static int describe(char *link, struct vnode_info_path *file, int size)
{
    struct stat status;
    bool is_found =
        readlink(link, file->vip_path, PATH_MAX - 1) > 0 && lstat(file->vip_path, &status) == 0;
    file->vip_vi.vi_stat.vst_ino = is_found ? status.st_ino : 0;
    free(link);
    return is_found ? size : 0;
}

int proc_pidinfo(int pid, int flavor, uint64_t argument, void *facts, int size)
{
    (void)flavor, (void)argument;
    return describe(must_format("/proc/%d/cwd", pid), facts, size);
}

int proc_pidfdinfo(int pid, int fd, int flavor, void *facts, int size)
{
    (void)flavor;
    return describe(must_format("/proc/%d/fd/%d", pid, fd), facts, size);
}

bool seatbelt_enter(const struct sandbox_request *request, struct error *error)
{
    (void)request, (void)error;
    return true;
}

bool seatbelt_issue(const char *path, char *token, size_t size)
{
    const char *log_path = getenv("GRANTS");
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", path);
        fclose(log);
    }
    return (size_t)snprintf(token, size, "%s", path) < size;
}
