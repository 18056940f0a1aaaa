/*
 * A sandbox gives one command a world in which no change to a file lasts. It lives in the keeper.
 *
 * Walls take most changes out of the way: on Linux, namespaces with an overlay on each folder that
 * tests are likely to write in. Not every machine allows them, and not every test passes in them.
 *
 * With walls or without, a watch stops each call that would change a file, and asks guard.c. Behind
 * an overlay the call goes on. Elsewhere a new file is made, and removed in the end, but one that
 * was there before changes only in the rerun's view (view.h). Either way damage.c finds the damage.
 *
 * The watch is the kernel's where it can be, and else the library's (questions.c). That one misses
 * what does not pass through its hooks, so it is used only with walls that refuse the rest:
 * Seatbelt on macOS, and on Linux read-only mounts outside the overlays.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_SANDBOX_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_SANDBOX_H

#include <sys/types.h>

#include "launch/process_request.h"
#include "launch/sandbox/damage.h"

struct sandbox {
    struct journal journal;
    struct sandbox_report report;
    pid_t command;
    int fd; /* readable when the command waits for an answer; else -1 */
    void (*serve)(struct sandbox *sandbox);  /* answers the call that is waiting */
    void (*survey)(struct sandbox *sandbox); /* finds the changes that the watch missed; or NULL */
    const char *address;                     /* for the command's KEEPER_VARIABLE, or NULL */
    struct watch *watch;
};

/* As fork(), with the child in the world that REQUEST asks for, or else in an open one. If there
 * can be none, it returns -1 and the report says why. */
pid_t sandbox_fork(struct sandbox *sandbox, const struct process_request *request);

static inline void sandbox_refuse(struct sandbox *sandbox, const struct error *cause)
{
    sandbox->report.trouble =
        arena_format(&sandbox->report.arena, "no rerun can be kept from changing files here: %s",
                     cause->message);
}

/* Once no process is left inside: remove what they made, and write the report. */
static inline void sandbox_close(struct sandbox *sandbox)
{
    const char *path = sandbox->journal.request->report;
    if (sandbox->survey)
        sandbox->survey(sandbox);
    damage_find(&sandbox->journal, &sandbox->report);
    journal_close(&sandbox->journal, &sandbox->report);
    sandbox_report_add(&sandbox->report, path);
    sandbox_report_free(&sandbox->report);
}

#endif
