/*
 * The usual files are those that a plain run changes. They are known by their times of change and
 * birth, which programs do not set, so that recording costs nothing and no child or system call is
 * missed.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_USUAL_FILES_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_USUAL_FILES_H

#include <sys/stat.h>

#include "analysis/model/model.h"

struct usual_files {
    int64_t from; /* the recorded tests ran between these two, in nanoseconds since 1970 */
    int64_t until;

    /* The paths of those that reruns have met. A later plain run moves their times. */
    VEC(uint64_t) hashes;
    struct map known;
};

/* Call these three in order: before all else, right before the command, and after it. */
void usual_files_begin(struct usual_files *usual);
void usual_files_await_tick(const struct usual_files *usual, const char *scratch);
void usual_files_end(struct usual_files *usual, const struct model *recorded);

enum usual_fate {
    USUALLY_CHANGED,
    USUALLY_MADE /* so that removing it loses nothing */
};

uint64_t usual_files_hash(const char *path, enum usual_fate fate);
void usual_files_add(struct usual_files *usual, uint64_t hash);
bool usual_files_hold(const struct usual_files *usual, const char *path, const struct stat *status,
                      enum usual_fate fate);
void usual_files_free(struct usual_files *usual);

#endif
