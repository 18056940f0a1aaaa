#include "launch/sandbox/asker.h"

#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launch/sandbox/platform/darwin/seatbelt.h"
#include "launch/sandbox/trees.h"

struct asker asker_identify(int connection, const struct question *question)
{
    (void)connection;
    return (struct asker){(pid_t)question->pid, (pid_t)question->pid};
}

/* False for a pipe, a socket, a file that has been removed, or a descriptor that is not open. */
bool asker_base(struct asker asker, int base, char path[PATH_MAX])
{
    struct proc_vnodepathinfo folders = {0};
    struct vnode_fdinfowithpath file = {0};
    if (base == AT_FDCWD)
        proc_pidinfo(asker.process, PROC_PIDVNODEPATHINFO, 0, &folders, sizeof folders);
    else
        proc_pidfdinfo(asker.process, base, PROC_PIDFDVNODEPATHINFO, &file, sizeof file);
    const struct vnode_info_path *found = base == AT_FDCWD ? &folders.pvi_cdir : &file.pvip;
    struct stat status;
    snprintf(path, PATH_MAX, "%s", found->vip_path);
    return lstat(path, &status) == 0 && status.st_ino == found->vip_vi.vi_stat.vst_ino;
}

/* The walls let nothing through that is not admitted, so a call may go on where no file is seen. */
int asker_resolve(const struct sandbox *sandbox, struct asker asker, int base, const char *text,
                  bool follows_link, struct target *target)
{
    (void)sandbox;
    char folder[PATH_MAX] = "";
    target->location = LOCATION_NO_FILE;
    /* /dev/fd and /dev/stdout would lead to the keeper's own descriptors. */
    if (starts_with(text, "/dev/"))
        return 0;
    if (*text != '/' && !asker_base(asker, base, folder))
        return *text ? ENOENT : 0;
    char *whole = must_format("%s%s%s", folder, *folder && *text ? "/" : "", text);
    int error = path_resolve(whole, follows_link, target->path);
    free(whole);
    if (!error && !path_is_within(target->path, "/dev"))
        target->location = LOCATION_REAL;
    return error;
}

void asker_admit(const struct journal *journal, const char *path, char grant[QUESTION_GRANT_BYTES])
{
    const char *top = journal_owner(journal, path);
    if (!top || !seatbelt_issue(top, grant, QUESTION_GRANT_BYTES))
        *grant = '\0';
}
