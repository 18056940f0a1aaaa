#include "runtime/events/unrecorded.h"

#include <string.h>

#include "runtime/core/table.h"
#include "trace/hash.h"

static bool is_part_of_recorded_call(const struct thread *self, enum access_op op, const char *name)
{
    if (op != OP_GETENV && op != OP_SECURE_GETENV)
        return self->is_writing;
    /* musl's setenv asks getenv whether the name is set. */
    if (self->is_writing)
        return strncmp(name, self->name, sizeof self->name - 1) == 0;
    return self->starts_child && strcmp(name, "PATH") == 0;
}

void unrecorded_call(enum access_op op, const char *name, size_t length)
{
    static struct table noted;
    const struct thread *self = platform_self();
    if (!runtime_is_recording() || !self || !PEEK(runtime.threaded) || self->ignoring > 0 ||
        runtime.image_flags & IMAGE_BUILD_TOOL || is_part_of_recorded_call(self, op, name))
        return;

    uint64_t key = hash_mix(runtime.image, op);
    for (size_t i = 0; i < length; i++)
        key = hash_mix(key, (unsigned char)name[i]);
    /* A child's fork handlers may run before the one that gives it an image of its own. */
    if (!table_is_first_use(&noted, key | 1) || platform_pid() != runtime.pid)
        return;

    size_t size = length < RECORD_MAX_NAME ? length + 1 : RECORD_MAX_NAME;
    struct draft draft;
    struct record_unrecorded *call =
        draft_begin(&draft, RECORD_UNRECORDED, self->id, RING_KEPT, sizeof *call, size);
    if (!call)
        return;
    call->op = op;
    draft_add_text(&draft, name, size);
    draft_commit(&draft);
}
