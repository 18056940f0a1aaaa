/*
 * Which reruns may be under way together, and how many.
 *
 * Those in closed worlds cannot meet. Others could, over a file or a server, so their sandbox cuts
 * them short just before they would share one. Such a rerun is then made again by itself.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_CROWDING_H
#define ENVRACE_TOOLS_LAUNCH_CROWDING_H

#include "launch/sandbox/request.h"
#include "rerun/runner.h"

enum {
    MOST_DEFAULT_JOBS = 64 /* however many of them only sleep: each has a trace file */
};

/* Zero-initialise it, but for the jobs. */
struct crowding {
    size_t jobs;         /* as --jobs gives it, or 0 */
    unsigned separation; /* all that reruns have got on this machine */
    struct map idleness; /* the part of a rerun's time that needs no CPU, by its slowest party's */
    struct map sharing;  /* by image and test */
};

enum room {
    ROOM_NONE, /* until one of the others has ended */
    ROOM_NOT_YET,
    ROOM_ENOUGH
};

/* False if REQUEST's rerun is to run by itself. */
bool crowding_allows_company(const struct crowding *crowding, const struct rerun_request *request);

/* How much of one CPU REQUEST's rerun is expected to need, from 0 to 1. */
double crowding_load(const struct crowding *crowding, const struct rerun_request *request);

/* For REQUEST beside so many others, which all allow company and have LOAD together. */
enum room crowding_room(const struct crowding *crowding, size_t under_way, double load,
                        const struct rerun_request *request);

/* REQUEST's rerun has run to its end. */
void crowding_note_cpu(struct crowding *crowding, const struct rerun_request *request,
                       double seconds);

/* REQUEST's rerun has ended. SHARES: it shared something, or was cut short for that. */
void crowding_note_sharing(struct crowding *crowding, const struct rerun_request *request,
                           bool shares);

void crowding_free(struct crowding *crowding);

#endif
