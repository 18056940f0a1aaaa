#include "base/processes.h"

#include <libproc.h>
#include <string.h>

#include "base/base.h"

enum {
    CLOCK_SLACK_SECONDS = 5
};

bool process_is_running(const struct process_sighting *sighting)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    struct proc_bsdinfo facts;
    int pid = (int)sighting->pid;
    return proc_pidpath(pid, path, sizeof path) > 0 &&
           strcmp(path_base(path), path_base(sighting->executable)) == 0 &&
           proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &facts, sizeof facts) == (int)sizeof facts &&
           (!sighting->unix_time ||
            (int64_t)facts.pbi_start_tvsec <= sighting->unix_time + CLOCK_SLACK_SECONDS);
}
