#include "launch/sandbox/platform/linux/sockets.h"

#include <unistd.h>

#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/platform/linux/ports.h"

static bool connects(const struct stop *stop)
{
    return stop->change.kind == CHANGE_NOTHING;
}

/* The network is opened only to a test that needs it with nothing forced. */
static void note_absent_server(const struct stop *stop)
{
    struct sandbox_report *report = &stop->sandbox->report;
    if (connects(stop) && stop->address == ADDRESS_LOCAL_PORT && !report->hindrance.what &&
        port_is_served(getpid(), stop->port) && !port_is_served(stop->asker.task, stop->port))
        guard_note_hindrance(report, &stop->change,
                             arena_format(&report->arena, "connects to port %u of this machine",
                                          (unsigned)stop->port));
}

static void note_own_socket(const struct stop *stop, struct map *own_sockets)
{
    char path[CALLER_LINK_BYTES];
    struct stat status;
    caller_start(stop->asker.task, (int)stop_argument(stop, 1), "", path);
    if (stat(path, &status) == 0)
        *map_place(own_sockets, &status.st_ino, sizeof(ino_t)) = stop->sandbox;
}

static bool reaches_others_file(const struct stop *stop)
{
    struct target target = {0};
    struct stat status;
    return !asker_resolve(stop->sandbox, stop->asker, stop->asked.base, stop->text, true,
                          &target) &&
           lstat(target.path, &status) == 0 && !journal_owner(&stop->sandbox->journal, target.path);
}

/* A path that it binds is a new file, and so the guard's concern. */
static bool is_shared(const struct stop *stop, struct map *own_sockets)
{
    if (stop->address == ADDRESS_PATH)
        return connects(stop) && reaches_others_file(stop);
    if (stop->address == ADDRESS_LOCAL_PORT && connects(stop))
        return port_is_served_by_others(stop->port, own_sockets);
    return stop->address == ADDRESS_LOCAL_PORT || stop->address == ADDRESS_OTHER;
}

bool sockets_admit(const struct stop *stop, struct map *own_sockets)
{
    struct journal *journal = &stop->sandbox->journal;
    if (journal->separation & SEPARATION_CLOSED) {
        note_absent_server(stop);
        return true;
    }
    if (stop->address == ADDRESS_ANY_PORT)
        note_own_socket(stop, own_sockets);
    return !is_shared(stop, own_sockets) || journal_share(journal);
}
