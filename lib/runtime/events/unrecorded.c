#include "runtime/events/unrecorded.h"

#include <string.h>

#include "runtime/core/table.h"
#include "runtime/record/direct_edits.h"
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

/* Once for each SORT of an operation and flags. */
static void record_once(const struct thread *self, unsigned flags, enum access_op op, uint64_t sort,
                        const char *name, size_t length)
{
    static struct table noted;
    if (self->ignoring > 0 || runtime.image_flags & IMAGE_BUILD_TOOL)
        return;
    uint64_t key = hash_mix(hash_mix(hash_mix(runtime.image, op), flags), sort);
    /* A child's fork handlers may run before the one that gives it an image of its own. */
    if (!table_is_first_use(&noted, key | 1) || platform_pid() != runtime.pid)
        return;

    size_t size = length < RECORD_MAX_NAME ? length + 1 : RECORD_MAX_NAME;
    struct draft draft;
    struct record_unrecorded *call =
        draft_begin(&draft, RECORD_UNRECORDED, self->id, RING_KEPT, sizeof *call, size);
    if (!call)
        return;
    call->head.flags = (uint16_t)flags;
    call->op = op;
    draft_add_text(&draft, name, size);
    draft_commit(&draft);
}

void unrecorded_call(enum access_op op, const char *name, size_t length)
{
    const struct thread *self = platform_self();
    if (!runtime_is_recording() || !self || !PEEK(runtime.threaded) ||
        is_part_of_recorded_call(self, op, name))
        return;
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash_mix(hash, (unsigned char)name[i]);
    record_once(self, 0, op, hash, name, length);
}

void unrecorded_loan(const struct access *write)
{
    record_once(write->self, UNRECORDED_LOAN, OP_PUTENV, 0, write->name, write->name_length);
}

/* Two threads will do: whichever writes, one of them is another. */
void unrecorded_copy(void)
{
    static _Atomic uint32_t first_copier;
    struct thread *self = direct_edits_all_joined() ? NULL : thread_enter();
    uint32_t first = 0;
    if (self) {
        bool is_first = atomic_compare_exchange_strong(&first_copier, &first, self->id);
        if (is_first || first != self->id)
            record_once(self, UNRECORDED_COPY, OP_WALK, is_first, "", 0);
    }
    thread_leave(self);
}
