#include "runtime/record/thread.h"

/* Adopting a thread involves the scheduler, which is itself built on this file. */
static WRITTEN_AT_START struct thread *(*adopter)(void);

void thread_set_adopter(struct thread *(*adopt)(void))
{
    adopter = adopt;
}

struct thread *thread_adopt(void)
{
    return runtime_is_recording() ? adopter() : NULL;
}

void thread_record_name(struct thread *self, enum record_type type, const char *name,
                        unsigned flags)
{
    size_t size = draft_text_size(name, RECORD_MAX_NAME);
    struct draft draft;
    if (!draft_begin(&draft, type, self->id, runtime_class(RING_KEPT), sizeof(struct record_name),
                     size))
        return;
    draft.head->flags = (uint16_t)flags;
    draft_add_text(&draft, name, size);
    draft_commit(&draft);
}
