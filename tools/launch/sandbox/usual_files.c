#include "launch/sandbox/usual_files.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file_times.h"
#include "trace/hash.h"

enum {
    LONGEST_TICK_NS = 10000000, /* by which the time that a file gets may lag behind the clock */
    TICK_POLL_NS = 200000
};

static int64_t change_time(const struct stat *status)
{
    return nanoseconds_of(file_times_of(status).changed);
}

void usual_files_begin(struct usual_files *usual)
{
    *usual = (struct usual_files){.from = clock_nanoseconds(CLOCK_REALTIME)};
}

void usual_files_await_tick(const struct usual_files *usual, const char *scratch)
{
    struct stat status;
    for (int waited = 0; waited < LONGEST_TICK_NS; waited += TICK_POLL_NS) {
        if (utimensat(AT_FDCWD, scratch, NULL, 0) != 0 || stat(scratch, &status) != 0 ||
            change_time(&status) >= usual->from)
            return;
        nanosleep(&(struct timespec){.tv_nsec = TICK_POLL_NS}, NULL);
    }
}

void usual_files_end(struct usual_files *usual, const struct model *recorded)
{
    usual->until = clock_nanoseconds(CLOCK_REALTIME);
    /* What the build wrote, or the user saved while it ran, is no work of the tests. */
    VEC_EACH (image, recorded->images) {
        if (image_is_tool(*image) || (!(*image)->threaded && !(*image)->tests.count))
            continue;
        int64_t age = clock_of_traces() - (int64_t)(*image)->record->head.time;
        int64_t start = usual->until - age - LONGEST_TICK_NS;
        usual->from = start > usual->from ? start : usual->from;
        return;
    }
}

uint64_t usual_files_hash(const char *path, enum usual_fate fate)
{
    return hash_text(path) + fate;
}

void usual_files_add(struct usual_files *usual, uint64_t hash)
{
    void **place = map_place(&usual->known, &hash, sizeof hash);
    if (!*place)
        VEC_PUSH(usual->hashes, hash);
    *place = usual;
}

bool usual_files_hold(const struct usual_files *usual, const char *path, const struct stat *status,
                      enum usual_fate fate)
{
    uint64_t hash = usual_files_hash(path, fate);
    int64_t time =
        fate == USUALLY_MADE ? nanoseconds_of(file_birth_time(path, status)) : change_time(status);
    return (time >= usual->from && time <= usual->until) ||
           map_get(&usual->known, &hash, sizeof hash);
}

void usual_files_free(struct usual_files *usual)
{
    VEC_FREE(usual->hashes);
    map_free(&usual->known);
}
