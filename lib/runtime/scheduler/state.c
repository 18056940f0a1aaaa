#include "runtime/scheduler/state.h"

#include "runtime/core/record.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/hosts/rust_mutexes.h"
#include "runtime/record/stacks.h"

struct scheduler scheduler;

void scheduler_note(struct thread *self, struct note note)
{
    const struct cached_stack *stack = note.caller ? stacks_capture(self, note.caller) : NULL;
    size_t frames = stack ? stack->depth * sizeof stack->frames[0] : 0;
    uint32_t lock_word = note.object ? lock_words_find(self, note.object) : 0;
    if (note.object && !lock_word && note.detail == WAIT_MUTEX && rust_mutexes_are_hooked())
        lock_word = lock_words_find_pointer(self, note.object);
    if (note.object)
        modules_note(self, note.object);

    struct draft draft;
    struct record_scheduler *record =
        draft_begin(&draft, RECORD_SCHEDULER, self->id, RING_KEPT, sizeof *record, frames);
    atomic_fetch_add(&scheduler.moment, 1);
    if (!record)
        return;
    record->head.flags = (uint16_t)note.flags;
    record->object = note.object;
    record->lock_word = lock_word;
    record->peer = note.peer;
    record->event = (uint16_t)note.event;
    record->detail = (uint16_t)note.detail;
    if (stack) {
        record->frame_count = stack->depth;
        draft_add(&draft, stack->frames, frames);
    }
    draft_commit(&draft);
}
