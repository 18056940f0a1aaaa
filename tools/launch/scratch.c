#include "launch/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/sandbox/trees.h"

enum {
    LONGEST_PARENT = 64
};

static const char pattern[] = "envrace-XXXXXX";

/* Locked for as long as the folder's tool lives. It also shows that the folder is one of ours. */
static const char lock_name[] = "envrace-scratch.lock";

static void remove_if_abandoned(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return;
    char *path = must_format("%s/%s", folder, lock_name);
    int lock = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        tree_remove(folder);
    if (lock >= 0)
        close(lock);
    free(path);
}

void scratch_sweep(const char *own)
{
    char *parent = must_format("%.*s", (int)(path_base(own) - own), own);
    DIR *listing = opendir(parent);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strlen(entry->d_name) != strlen(pattern) || !starts_with(entry->d_name, "envrace-"))
            continue;
        char *folder = must_format("%s%s", parent, entry->d_name);
        if (strcmp(folder, own) != 0)
            remove_if_abandoned(folder);
        free(folder);
    }
    if (listing)
        closedir(listing);
    free(parent);
}

/* The file gets its name only once it is locked, and stays open until this process ends. A folder
 * that could not be locked is merely never swept. */
static void claim(const char *folder)
{
    char *unnamed = must_format("%s/lock", folder), *path = must_format("%s/%s", folder, lock_name);
    int opened = open(unnamed, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    /* Past stderr, in case the tool was started with that closed. */
    int lock = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (opened >= 0)
        close(opened);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        rename(unnamed, path);
    free(unnamed);
    free(path);
}

char *scratch_create(struct error *error)
{
    const char *parents[] = {getenv("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        char real[PATH_MAX];
        const char *parent = parents[i] && realpath(parents[i], real) ? real : parents[i];
        /* The preload list, which may name a link in here, cannot hold a space or a colon. */
        if (!parent || parents[i][0] != '/' || strlen(parent) > LONGEST_PARENT ||
            strpbrk(parent, " :"))
            continue;
        char *folder = must_format("%s/%s", parent, pattern);
        if (mkdtemp(folder)) {
            claim(folder);
            return folder;
        }
        error_set(error, "cannot make a folder in %s: %s; set TMPDIR", parents[i], strerror(errno));
        free(folder);
    }
    return NULL;
}

void scratch_remove(char *folder)
{
    if (folder)
        tree_remove(folder);
    free(folder);
}
