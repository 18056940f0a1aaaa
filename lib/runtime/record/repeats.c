#include "runtime/record/repeats.h"

#include "runtime/core/long_run.h"

enum {
    MOST_MARKS = 2048
};

static struct repeat_mark marks[MOST_MARKS], no_mark;
static _Atomic bool has_marks;

static void record_mark(struct repeat_mark *mark, const struct thread *self)
{
    struct draft draft;
    struct record_repeat *record =
        long_run_class(RECORD_REPEAT) == RING_KEPT
            ? draft_begin(&draft, RECORD_REPEAT, self->id, RING_KEPT, sizeof *record, 0)
            : NULL;
    if (!record)
        return;
    ring_commit_open(&draft.slot);
    ring_close(&draft.slot);
    mark->slot = draft.slot;
    mark->result = draft.kind == RING_KEPT ? &record->result : NULL;
}

void repeats_take_mark(struct thread *self)
{
    self->mark = &no_mark;
    if (runtime.image_flags & IMAGE_BUILD_TOOL)
        return;
    POKE(has_marks, true);
    for (struct repeat_mark *mark = marks; mark < marks + MOST_MARKS; mark++) {
        if (PEEK(mark->is_taken) || atomic_exchange(&mark->is_taken, true))
            continue;
        if (!mark->result)
            record_mark(mark, self);
        self->mark = mark;
        return;
    }
}

void repeats_thread_ends(struct thread *self)
{
    if (self->mark)
        atomic_store(&self->mark->is_taken, false);
}

void repeats_after_fork(struct thread *self)
{
    self->mark = NULL;
    for (unsigned i = 0; PEEK(has_marks) && i < MOST_MARKS; i++) {
        if (PEEK(marks[i].is_taken) || marks[i].result)
            marks[i] = (struct repeat_mark){0};
    }
    POKE(has_marks, false);
}
