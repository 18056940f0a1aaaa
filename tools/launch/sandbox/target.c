#include "launch/sandbox/target.h"

#include <errno.h>

int target_aim(struct change *change, const struct target *path, const struct target *source)
{
    if (path->location == LOCATION_NO_FILE)
        return 0;
    bool has_source = source && source->location != LOCATION_NO_FILE;
    if (has_source)
        change->source = source->path;
    else if (source)
        change->kind = CHANGE_CREATE; /* it names a file that O_TMPFILE made, or fails */
    change->path = path->path;
    change->is_layered = path->location == LOCATION_LAYERED;
    return has_source && source->location != path->location ? EXDEV : 0;
}
