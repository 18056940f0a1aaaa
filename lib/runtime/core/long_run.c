#include "runtime/core/long_run.h"

enum ring_class long_run_class(enum record_type type)
{
    if (PEEK(runtime.is_transient))
        return RING_CYCLING;
    switch (type) {
    case RECORD_IMAGE:
    case RECORD_HOST:
    case RECORD_LONG_RUN:
    case RECORD_EXIT:
        return RING_KEPT;
    case RECORD_MODULE:
    case RECORD_SAMPLED:
    case RECORD_SCRIPT_LINE:
    case RECORD_UNRECORDED:
    case RECORD_DIRECT_EDIT:
    case RECORD_DANGLING:
    case RECORD_SAFE_LIBC:
    case RECORD_ACCESS: /* record/examples.c has chosen it */
        return long_run_affords(SHARE_OF_EXAMPLES) ? RING_KEPT : RING_CYCLING;
    default:
        return RING_CYCLING;
    }
}
