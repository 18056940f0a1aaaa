/*
 * The keeper: a copy of the tool that stands between it and one command. Whatever the command
 * starts stays below the keeper, even after setsid(), and apart from what other commands left.
 * It also runs the command's sandbox, so new files are removed even if the tool is killed.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_KEEPER_H
#define ENVRACE_TOOLS_LAUNCH_KEEPER_H

#include <signal.h>

#include "launch/process_request.h"
#include "launch/system.h"

enum keeper_event {
    KEEPER_STARTED,
    KEEPER_NO_FOLDER,
    KEEPER_NO_START,
    KEEPER_EXITED
};

struct keeper_news {
    enum keeper_event event;
    int value;  /* the process number, an errno, or the status from waitpid() */
    int detail; /* KEEPER_STARTED: its separation; KEEPER_EXITED: it may have left descendants */
};

struct keeper_fds {
    int channel;
    int output; /* these two are for a quiet command; either may be -1 */
    int terminal;
};

/*
 * Run the command with the signal mask MASK, and send news of it to the channel. One that is quiet
 * or in a sandbox is ended if the channel closes. Call it after keeper_fork().
 * That process ends when it has no child left.
 */
_Noreturn void keeper_run(const struct process_request *request, const sigset_t *mask,
                          struct keeper_fds fds);

/* As fork(), but the child has all signals blocked. MASK gets those that were blocked before. */
pid_t keeper_fork(sigset_t *mask);

/* Wait for the end of such a child. Returns the seconds of CPU that it and its own have used. */
double keeper_reap(pid_t keeper);

/* The living descendants of a keeper. Zero-initialise the members. */
struct family {
    pid_t keeper; /* 0 once it has ended */
    pid_t group;  /* a process group that only the family is in, or 0 */
    struct system_processes members;
};

/* Send SIGNAL to all outside the process group SPARED, and count all. */
size_t family_signal(struct family *family, int signal, pid_t spared);

#endif
