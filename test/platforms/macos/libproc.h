/* As much of Apple's header as the keeper uses. keeper.c stands in for it. */
#ifndef ENVRACE_TEST_MACOS_LIBPROC_H
#define ENVRACE_TEST_MACOS_LIBPROC_H

#include <limits.h>
#include <stdint.h>

enum {
    PROC_PIDFDVNODEPATHINFO = 2,
    PROC_PIDVNODEPATHINFO = 9
};

struct vnode_info_path {
    struct {
        struct {
            uint64_t vst_ino;
        } vi_stat;
    } vip_vi;
    char vip_path[PATH_MAX];
};

struct proc_vnodepathinfo {
    struct vnode_info_path pvi_cdir;
};

struct vnode_fdinfowithpath {
    struct vnode_info_path pvip;
};

int proc_pidinfo(int pid, int flavor, uint64_t argument, void *facts, int size);
int proc_pidfdinfo(int pid, int fd, int flavor, void *facts, int size);

#endif
