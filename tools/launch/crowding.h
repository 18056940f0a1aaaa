/* Which reruns may be under way together, and how many. */
#ifndef ENVRACE_TOOLS_LAUNCH_CROWDING_H
#define ENVRACE_TOOLS_LAUNCH_CROWDING_H

#include "rerun/runner.h"

/* Zero-initialise it, but for the jobs. */
struct crowding {
    size_t jobs;            /* as --jobs gives it, or 0 */
    bool has_closed_worlds; /* a rerun has got one on this machine */
    double cpu_seconds;     /* that the latest reruns took, or 0 */
    struct map sharing;     /* by image and test */
};

typedef VEC(const struct rerun_request *) request_list;

enum room {
    ROOM_NONE, /* until one of the others has ended */
    ROOM_NOT_YET,
    ROOM_ENOUGH
};

enum room crowding_room(const struct crowding *crowding, const request_list *under_way,
                        const struct rerun_request *request);

/* REQUEST's rerun has ended. MAY_SHARE: it changed a file, or used a socket's address. */
void crowding_note(struct crowding *crowding, const struct rerun_request *request, bool may_share,
                   double cpu_seconds);

void crowding_free(struct crowding *crowding);

#endif
