/*
 * launch RESULT COUNT [NAME=VALUE...] COMMAND...
 *
 * Runs COMMAND COUNT times with those settings. Writes to RESULT the seconds that a run took, its
 * CPU seconds, the peak KiB and the last exit status. A small parent keeps all of them true.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    char **command = argv + 3;
    for (; command[1] && strchr(*command, '='); command++)
        putenv(*command);

    int status = 0;
    double start = seconds_now();
    for (long i = 0; i < count; i++) {
        pid_t child;
        if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 ||
            waitpid(child, &status, 0) != child)
            return 2;
    }
    double elapsed = seconds_now() - start;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    FILE *result = fopen(argv[1], "w");
    if (!result)
        return 2;
    fprintf(result, "%.9f %.9f %ld %d\n", elapsed / (double)count,
            (seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)) / (double)count,
            usage.ru_maxrss, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return fclose(result) != 0;
}
