/* A terminal for a command whose output this tool reads. */
#ifndef ENVRACE_TOOLS_LAUNCH_TERMINAL_H
#define ENVRACE_TOOLS_LAUNCH_TERMINAL_H

#include <sys/types.h>

/*
 * As pipe(), but ENDS[1] is a new terminal of the user's size, which passes output on unchanged.
 * Once every writer has gone, a read of ENDS[0] may fail with EIO where a pipe's would return 0.
 */
int terminal_open(int ends[2]);

/* As read(). If FD is such a terminal's, it answers the questions that every real one answers. */
ssize_t terminal_read(int fd, char *bytes, size_t room);

#endif
