#include "base/processes.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"

#define CLOCK_SLACK_SECONDS 5.0

static double seconds_of(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool read_fact(const char *process, const char *name, char *text, size_t size)
{
    char *path = must_format("/proc/%s/%s", process, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
    return true;
}

/* By its base name, which a container shares, and which " (deleted)" may follow. */
static bool runs(const char *process, const char *executable, bool if_hidden)
{
    char target[PATH_MAX], *link = must_format("/proc/%s/exe", process);
    ssize_t size = readlink(link, target, sizeof target - 1);
    free(link);
    if (size < 0)
        return if_hidden;
    target[size] = '\0';
    return starts_with(path_base(target), path_base(executable));
}

/* The last of its pids is the one in its own namespace. */
static bool knows_itself_as(const char *process, uint32_t pid)
{
    char text[8192];
    char *line = read_fact(process, "status", text, sizeof text) ? strstr(text, "\nNSpid:") : NULL;
    if (!line)
        return strtoul(process, NULL, 10) == pid;
    line[1 + strcspn(line + 1, "\n")] = '\0';
    const char *last = strrchr(line, '\t');
    return last && strtoul(last, NULL, 10) == pid;
}

static bool was_alive_then(const char *process, const struct process_sighting *sighting)
{
    enum {
        FIELD_STATE = 3,
        FIELD_THREADS = 20,
        FIELD_START = 22
    };
    char text[1024];
    const char *fields[FIELD_START + 1] = {0};
    const char *at = read_fact(process, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int i = FIELD_STATE; at && i <= FIELD_START; i++) {
        at = strchr(at + 1, ' ');
        fields[i] = at ? at + 1 : NULL;
    }
    if (!at || (*fields[FIELD_STATE] == 'Z' && strtoul(fields[FIELD_THREADS], NULL, 10) < 2))
        return false;
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    double age = seconds_of(CLOCK_BOOTTIME) - strtod(fields[FIELD_START], NULL) * tick;
    /* The fine clock tells it from a restart, and the wall clock from the next boot's. */
    return age + tick >= seconds_of(CLOCK_MONOTONIC) - (double)sighting->monotonic / 1e9 &&
           (!sighting->unix_time ||
            age + CLOCK_SLACK_SECONDS >= seconds_of(CLOCK_REALTIME) - (double)sighting->unix_time);
}

static bool is_sighted(const char *process, const struct process_sighting *sighting, bool is_likely)
{
    return runs(process, sighting->executable, is_likely) &&
           knows_itself_as(process, sighting->pid) && was_alive_then(process, sighting);
}

bool process_is_running(const struct process_sighting *sighting)
{
    /* A service may hide its executable, but so does every process of another user's. */
    char *own_number = must_format("%u", (unsigned)sighting->pid);
    bool found = is_sighted(own_number, sighting, sighting->pid > 1);
    free(own_number);

    DIR *all = found ? NULL : opendir("/proc");
    for (const struct dirent *entry; all && !found && (entry = readdir(all));)
        found = entry->d_name[0] <= '9' && is_sighted(entry->d_name, sighting, false);
    if (all)
        closedir(all);
    return found;
}
