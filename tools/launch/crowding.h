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

/* Zero-initialise it, but for the jobs. */
struct crowding {
    size_t jobs;         /* as --jobs gives it, or 0 */
    unsigned separation; /* all that reruns have got on this machine */
    double idleness;     /* the part of their time in which the latest reruns needed no CPU */
    struct map sharing;  /* by image and test */
};

enum room {
    ROOM_NONE, /* until one of the others has ended */
    ROOM_NOT_YET,
    ROOM_ENOUGH
};

/* False if REQUEST's rerun is to run by itself. */
bool crowding_allows_company(const struct crowding *crowding, const struct rerun_request *request);

/* For REQUEST beside so many others, all of which allow company. */
enum room crowding_room(const struct crowding *crowding, size_t under_way,
                        const struct rerun_request *request);

/* REQUEST's rerun has ended. SHARES: it shared something, or was cut short for that. */
void crowding_note(struct crowding *crowding, const struct rerun_request *request, bool shares,
                   double cpu_seconds);

void crowding_free(struct crowding *crowding);

#endif
