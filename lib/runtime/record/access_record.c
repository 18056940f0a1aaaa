#include "runtime/record/access_record.h"

#include "runtime/core/long_run.h"
#include "runtime/hosts/go_stack.h"
#include "runtime/hosts/python_stack.h"
#include "runtime/record/examples.h"

static unsigned flags_of_thread(const struct thread *self)
{
    bool lacks_interpreter =
        runtime.host_flags & HOST_PYTHON && self->held_count == RECORD_MAX_LOCKS;
    bool lacks_creators =
        self->creator_locks_cut || self->held_count + self->creator_lock_count > RECORD_MAX_LOCKS;
    return (self->in_once || self->static_set_ups ? ACCESS_IN_ONCE : 0) |
           (self->words_cut ? ACCESS_WORDS_CUT : 0) |
           (self->unlisted_locks || lacks_interpreter || lacks_creators ? ACCESS_LOCKS_CUT : 0);
}

static enum ring_class place_in_long_run(const struct access *access, const struct setting *setting,
                                         const struct cached_stack *stack)
{
    unsigned sort = access->op | access->effect << 8 | (unsigned)(setting->locks != 0) << 16;
    uint64_t variant = access_mix_lock_words(setting->locks, access->self, setting);
    for (size_t i = 0; i < access->name_length; i++)
        variant = variant * 31 + (unsigned char)access->name[i];
    return examples_place(access->self, stack, sort, variant);
}

void access_open_in(struct access *access, const struct setting *setting, enum ring_class kind)
{
    struct thread *self = access->self;
    struct cached_stack *stack = setting->stack;

    if (UNLIKELY(runtime.host_flags & (HOST_PYTHON | HOST_GO)))
        stack = runtime.host_flags & HOST_GO ? go_stack(self, stack) : python_stack(self, stack);
    if (UNLIKELY(long_run_has_begun()))
        kind = place_in_long_run(access, setting, stack);
    for (unsigned i = 0; i < self->held_count; i++)
        modules_note(self, (uintptr_t)self->held[i].address);
    for (unsigned i = 0; i < self->creator_lock_count; i++)
        modules_note(self, (uintptr_t)self->creator_locks[i].address);
    bool stack_is_stored = stack->stored_seq && stack->stored_image == runtime.image;
    size_t depth = stack_is_stored ? 0 : stack->depth;
    bool name_is_cut = access->name_length >= RECORD_MAX_NAME;
    size_t name_size = name_is_cut ? RECORD_MAX_NAME : access->name_length + 1;
    unsigned room = RECORD_MAX_LOCKS - self->held_count;
    unsigned creators = self->creator_lock_count < room ? self->creator_lock_count : room;
    size_t frames = depth * sizeof stack->frames[0],
           locks = (self->held_count + creators) * sizeof self->held[0],
           lock_words = setting->lock_word_count * sizeof self->lock_words[0];
    size_t texts = (name_size + access->extra_size + 7) & ~(size_t)7;

    struct draft *draft = &access->draft;
    struct record_access *record =
        draft_begin_in(draft, RECORD_ACCESS, self->id, kind, sizeof *record,
                       frames + locks + lock_words + texts + sizeof *access->result);
    access->result = NULL;
    if (!record)
        return;
    record->head.flags =
        (uint16_t)(access->flags | flags_of_thread(self) | (name_is_cut ? ACCESS_NAME_CUT : 0));
    record->old_value = access->old_value;
    record->stack_of = stack_is_stored ? stack->stored_seq : 0;
    record->op = (uint8_t)access->op;
    record->effect = (uint8_t)access->effect;
    record->frame_count = (uint8_t)depth;
    record->lock_count = (uint8_t)(self->held_count + creators);
    record->lock_word_count = (uint16_t)setting->lock_word_count;
    record->name_size = (uint16_t)name_size;
    record->extra_size = (uint32_t)access->extra_size;
    draft_add(draft, stack->frames, frames);
    draft_add(draft, self->held, self->held_count * sizeof self->held[0]);
    draft_add(draft, self->creator_locks, creators * sizeof self->held[0]);
    draft_add(draft, self->lock_words, lock_words);
    draft_add_text(draft, access->name, name_size);
    if (access->extra_size)
        draft_add_text(draft, access->extra, access->extra_size);
    draft_add(draft, &(uint64_t){0}, texts - name_size - access->extra_size);

    access->result = (struct access_result *)(void *)((char *)record + draft->filled);
    POKE(access->result->value, access->value);
    POKE(access->result->calls, CALL_INSIDE);
    POKE(access->result->overlaps, 0);
    access->seq = record->head.seq;
    ring_commit_open(&draft->slot);
    clocks_advance(self, access->seq);
    if (depth && kind == RING_KEPT) {
        stack->stored_seq = access->seq;
        stack->stored_image = runtime.image;
    }
}

void access_open(struct access *access, const struct caller *caller, enum ring_class kind)
{
    static struct cached_stack no_stack;
    struct setting setting = runtime.only_children ? (struct setting){.stack = &no_stack}
                                                   : access_observe(access->self, caller);
    access_open_in(access, &setting, kind);
}

void access_close(struct access *access)
{
    if (!access->result)
        return;
    POKE(access->result->value, access->value);
    POKE(access->result->calls, CALL_FINISHED);
    ring_close(&access->draft.slot);
}
