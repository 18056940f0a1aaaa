#include "launch/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_PARENT = 64,
    OPEN_FOLDERS = 8
};

char *scratch_create(struct error *error)
{
    const char *parents[] = {getenv("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        /* The preload list, which may name a link in here, cannot hold a space or a colon. */
        if (!parents[i] || parents[i][0] != '/' || strlen(parents[i]) > LONGEST_PARENT ||
            strpbrk(parents[i], " :"))
            continue;
        char *folder = must_format("%s/envrace-XXXXXX", parents[i]);
        if (mkdtemp(folder))
            return folder;
        error_set(error, "cannot make a folder in %s: %s; set TMPDIR", parents[i], strerror(errno));
        free(folder);
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void scratch_remove(char *folder)
{
    if (folder)
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(folder);
}
