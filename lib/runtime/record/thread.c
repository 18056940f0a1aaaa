#include "runtime/record/thread.h"

#include "runtime/core/long_run.h"
#include "runtime/core/text.h"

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

static void record_start(struct thread *self, enum ring_class kind)
{
    size_t frames = self->creator_depth * sizeof self->creator_frames[0];
    struct draft draft;
    struct record_thread_start *start =
        draft_begin_in(&draft, RECORD_THREAD_START, self->id, kind, sizeof *start, frames);
    if (!start)
        return;
    start->head.flags = self->start_flags;
    start->routine = (uintptr_t)self->routine;
    start->handle = platform_thread_handle();
    start->lineage = self->lineage;
    start->parent = self->parent;
    start->parent_seq = self->parent_seq;
    start->frame_count = self->creator_depth;
    draft_add(&draft, self->creator_frames, frames);
    draft_commit(&draft);
    if (kind == RING_KEPT) {
        self->start_kept_in = runtime.image;
    } else {
        self->start_era = long_run_era();
        self->start_claims = PEEK(runtime.ring.header->claims);
    }
}

static void record_name(struct thread *self, enum record_type type, const char *name,
                        unsigned flags, enum ring_class kind)
{
    size_t size = draft_text_size(name, RECORD_MAX_NAME);
    struct draft draft;
    if (!draft_begin_in(&draft, type, self->id, kind, sizeof(struct record_name), size))
        return;
    draft.head->flags = (uint16_t)flags;
    draft_add_text(&draft, name, size);
    draft_commit(&draft);
}

static enum ring_class class_of_history(void)
{
    return long_run_has_begun() ? RING_CYCLING : runtime_class(RING_KEPT);
}

void thread_record_start(struct thread *self, unsigned flags)
{
    self->start_flags = (uint16_t)flags;
    record_start(self, class_of_history());
}

void thread_renew_start(struct thread *self, bool keeps)
{
    if (self->id == 1 || self->start_kept_in == runtime.image)
        return;
    enum ring_class kind = keeps ? RING_KEPT : RING_CYCLING;
    record_start(self, kind);
    if (self->renewed_name[0])
        record_name(self, RECORD_THREAD_NAME, self->renewed_name, 0, kind);
}

void thread_record_name(struct thread *self, enum record_type type, const char *name,
                        unsigned flags)
{
    if (type == RECORD_THREAD_NAME) {
        struct text copy = text_over(self->renewed_name, sizeof self->renewed_name);
        text_add(&copy, name);
    }
    record_name(self, type, name, flags, class_of_history());
}
