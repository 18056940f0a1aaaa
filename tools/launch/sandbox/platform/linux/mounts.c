#include "launch/sandbox/platform/linux/mounts.h"

#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "launch/sandbox/trees.h"

/* As numbered in proc(5). */
enum {
    FIELD_DEVICE = 3,
    FIELD_PATH = 5
};

/* The kernel writes a space as \040, and likewise a tab, a line end and a backslash. */
static char *unescape(char *text)
{
    char *to = text;
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && strlen(at) > 3) {
            *to++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            *to++ = *at;
        }
    }
    *to = '\0';
    return text;
}

bool mounts_read(struct mounts *mounts)
{
    FILE *file = fopen("/proc/self/mountinfo", "re");
    if (!file)
        return false;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        char *fields[FIELD_PATH + 1], *rest = line, *minor;
        for (int i = 1; i <= FIELD_PATH; i++)
            fields[i] = strsep(&rest, " ");
        if (!fields[FIELD_DEVICE] || !fields[FIELD_PATH])
            continue;
        unsigned long major = strtoul(fields[FIELD_DEVICE], &minor, 10);
        VEC_PUSH(mounts->all,
                 (struct mount_point){arena_text(&mounts->arena, unescape(fields[FIELD_PATH])),
                                      makedev(major, strtoul(minor + 1, NULL, 10))});
    }
    free(line);
    fclose(file);
    return true;
}

bool mounts_lie_below(const struct mounts *mounts, const char *folder)
{
    VEC_EACH (mount, mounts->all) {
        if (path_is_within(mount->path, folder) && strcmp(mount->path, folder) != 0)
            return true;
    }
    return false;
}

bool mounts_have_device(const struct mounts *mounts, dev_t device)
{
    VEC_EACH (mount, mounts->all) {
        if (mount->device == device)
            return true;
    }
    return false;
}
