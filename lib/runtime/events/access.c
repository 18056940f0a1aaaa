#include "runtime/events/access.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/latch.h"
#include "runtime/core/protection.h"
#include "runtime/core/text.h"
#include "runtime/core/tool_link.h"
#include "runtime/events/audit.h"
#include "runtime/events/meetings.h"
#include "runtime/events/test_spans.h"
#include "runtime/events/unrecorded.h"
#include "runtime/events/wrapper.h"
#include "runtime/hosts/pytest.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/record/dangling.h"
#include "runtime/record/direct_edits.h"
#include "runtime/record/fingerprint.h"
#include "runtime/record/process_state.h"
#include "runtime/record/repeats.h"
#include "runtime/record/retention.h"
#include "runtime/scheduler/call_sites.h"
#include "runtime/scheduler/scheduler.h"

enum {
    PUTENV_BUFFERS = 64,
    MOST_RESCANS = 64
};

struct putenv_buffer {
    _Atomic uintptr_t value;
    _Atomic uint64_t fingerprint;
};

/* glibc serialises its writers too. Without this, looking up the old value could crash in an array
 * that another writer is freeing. */
static struct latch writers;

/* Twice the latest write's seq, plus one while it is in libc. */
static _Atomic uint64_t write_state;
static _Atomic uint64_t latest_removal; /* write_state during the latest removal */

/* The seq of the first write that has yet to end, for a read to show in case it never does. */
static _Atomic uint32_t next_write = OVERLAPS_FROM | 1;
static struct putenv_buffer putenv_buffers[PUTENV_BUFFERS];

static void keep_value_text(struct access *access, const char *value)
{
    if (value && runtime.image_flags & IMAGE_VALUES) {
        access->extra = value;
        access->extra_size = draft_text_size(value, RECORD_MAX_VALUE);
    }
}

/* ---- Reads ---- */

/* This scan stands in for libc's, so it must not miss where that one would not. glibc's no longer
 * does from 2.41, nor in some builds of older versions, which cannot be told from in here. */
static bool has_met_a_removal(uint64_t state_before)
{
    return runtime.description.libc == LIBC_GLIBC && PEEK(latest_removal) >= state_before;
}

/* Look NAME up; OVERLAP gets the seq of a write that ran meanwhile. */
static inline char *look_up(const char *name, unsigned flags, uint32_t *overlap)
{
    for (int scans = 1;; scans++) {
        uint64_t before = atomic_load(&write_state);
        char *value = UNLIKELY(runtime.foreign_getenv) &&
                              (!(flags & ACCESS_IN_LIBC) || runtime.description.libc == LIBC_APPLE)
                          ? wrapper_read(name)
                          : environment_get(name);
        uint64_t after = atomic_load(&write_state);
        if (LIKELY(after == before && !(before & 1)))
            return value;
        *overlap = (uint32_t)(after / 2);
        if (value || scans == MOST_RESCANS || !(protection_is_on() || has_met_a_removal(before)))
            return value;
    }
}

static struct putenv_buffer *putenv_buffer_for(const char *value)
{
    return &putenv_buffers[hash_mix(0, (uintptr_t)value) % PUTENV_BUFFERS];
}

static bool is_edited_buffer(const char *value, uint64_t fingerprint)
{
    struct putenv_buffer *buffer = putenv_buffer_for(value);
    return value && PEEK(buffer->value) == (uintptr_t)value &&
           PEEK(buffer->fingerprint) != fingerprint;
}

static uint64_t read_key(const struct thread *self, const struct setting *setting,
                         uint64_t name_hash)
{
    /* A locked read is guarded wherever it falls, so passing the lock on does not renew it. */
    uint64_t context = setting->locks ? setting->locks : self->weak_epoch;
    uint64_t key =
        hash_mix(setting->stack->hash ^ name_hash, (uint64_t)self->id << 32 | self->epoch);
    key = access_mix_lock_words(key, self, setting);
    /* Who may hold a sampled lock depends on who else is running. */
    if (setting->lock_word_count)
        key = hash_mix(key, PEEK(runtime.threads));
    if (UNLIKELY(runtime.directed))
        key = hash_mix(key, scheduler_moment());
    return hash_mix(key, context + PEEK(runtime.read_generation));
}

static inline uint64_t value_hash(const char *value)
{
    return value ? hash_text(value) | 1 : 0;
}

/* Record a read anew. If KNOWN, VALUE is what it found; otherwise the record comes first, so that
 * a crash in the scan leaves evidence. */
static char *record_read(struct access *access, const struct setting *setting,
                         struct cached_read *cached, bool known, char *value)
{
    uint32_t overlap = 0;
    access->name_length = strlen(access->name);
    enum ring_class kind = retention_of_read(
        hash_text(access->name), hash_mix(setting->stack->hash ^ setting->locks, access->self->id),
        setting->stack->depth);
    if (!known && runtime.image_flags & IMAGE_VALUES) {
        value = look_up(access->name, access->flags, &overlap);
        known = true;
    }
    access->value = known ? fingerprint_of(value) : VALUE_PENDING;
    if (is_edited_buffer(value, access->value))
        access->flags |= ACCESS_BUFFER_EDITED;
    keep_value_text(access, value);
    access_open_in(access, setting, kind);
    if (!known) {
        if (access->result)
            POKE(access->result->overlaps, PEEK(next_write));
        value = look_up(access->name, access->flags, &overlap);
        access->value = fingerprint_of(value);
    }
    if (UNLIKELY(!known && is_edited_buffer(value, access->value))) {
        /* The first record is sealed by now, so the flag needs a second. */
        access_close(access);
        access->flags |= ACCESS_BUFFER_EDITED;
        access_open_in(access, setting, kind);
    }
    if (access->result)
        POKE(access->result->overlaps, overlap);
    access_close(access);
    cached->value_hash = value_hash(value);
    cached->seq = access->result ? access->seq : 0;
    cached->result = access->result && access->draft.kind == RING_KEPT ? access->result : NULL;
    if (access->result)
        cached->slot = access->draft.slot;
    return value;
}

/* Count one more call in an earlier record. False if it found another value. */
static inline bool repeat_read(struct thread *self, const struct cached_read *cached,
                               const char *name, unsigned flags, char **value)
{
    struct access_result *result = cached->result;
    if (UNLIKELY(!result))
        result = repeats_result(self, cached->seq);
    uint32_t calls = PEEK(result->calls), overlap = PEEK(result->overlaps);
    POKE(result->calls, calls | CALL_INSIDE);
    POKE(result->overlaps, PEEK(next_write));
    *value = look_up(name, flags, &overlap);
    bool same = value_hash(*value) == cached->value_hash;
    POKE(result->overlaps, overlap);
    POKE(result->calls, same && calls < UINT32_MAX - CALL_FINISHED ? calls + CALL_FINISHED : calls);
    return same;
}

char *access_read(const struct caller *caller, enum access_op op, const char *name, unsigned flags)
{
    struct thread *self = thread_enter();
    char *value = NULL;
    if (UNLIKELY(!self || self->ignoring > 0 || !name)) {
        uint32_t overlap;
        /* Another preload's getenv passes each call on to libc's, and so back here. */
        if (!self && name && !(runtime.foreign_getenv && flags & ACCESS_IN_LIBC))
            unrecorded_call(op, name, strlen(name));
        else if (!self && name)
            wrapper_reaches_libc();
        value = look_up(name, flags, &overlap);
        thread_leave(self);
        return value;
    }
    if (UNLIKELY(name[0] == 'R' && !PEEK(runtime.threaded)) && strcmp(name, "RUST_MIN_STACK") == 0)
        lock_words_during_std_read();

    test_span_catch_up(self);
    if (UNLIKELY(runtime.directed)) {
        call_sites_cast(self, caller);
        scheduler_before_access(self, name, strlen(name));
    }
    struct setting setting = access_observe(self, caller);
    uint64_t key = read_key(self, &setting, hash_text(name));
    struct cached_read *cached = &self->reads[key % CACHED_READS];
    bool seen = cached->key == key && (!cached->seq || ring_still_holds(&cached->slot));
    if (UNLIKELY(!seen || !repeat_read(self, cached, name, flags, &value))) {
        access_check_dangling(self, caller);
        struct access access = {.self = self, .op = op, .flags = flags, .name = name};
        /* A repeated read has found its value already, which a wait here would make stale. */
        bool may_meet = runtime.is_audit && !seen;
        uint32_t first_write = may_meet ? meetings_begin_read(self, setting.stack, flags) : 0;
        value = record_read(&access, &setting, cached, seen, value);
        cached->key = key;
        if (may_meet)
            meetings_end_read(self, access.seq, first_write);
        /* Another preload's getenv may take a lock, which the check would not hold. */
        if (!runtime.foreign_getenv)
            direct_edits_check(self);
    }
    if (UNLIKELY(runtime.directed))
        scheduler_access(self, op, EFFECT_NONE, name, strlen(name));
    thread_leave(self);
    return value;
}

char *access_libc_getenv(const char *name)
{
    struct caller caller = CALLER;
    return access_read(&caller, OP_GETENV, name, ACCESS_IN_LIBC);
}

/* ---- Writes ---- */

static enum access_effect effect_of(enum access_op op, const char *old, const char *value,
                                    bool overwrite)
{
    if (op == OP_CLEARENV)
        return EFFECT_CLEAR;
    if (!value)
        return old ? EFFECT_REMOVE : EFFECT_NONE;
    if (!old)
        return EFFECT_ADD;
    return overwrite ? EFFECT_OVERWRITE : EFFECT_NONE;
}

void access_begin_write(struct access *access, const struct caller *caller, enum access_op op,
                        const char *name, size_t name_length, const char *value, bool overwrite)
{
    *access = (struct access){.op = op, .name = name, .name_length = name_length};
    if (!name_length && op != OP_CLEARENV)
        return;
    struct thread *self = thread_enter();
    if (!self) {
        unrecorded_call(op, name, name_length);
        return;
    }
    access->self = self;
    test_span_catch_up(self);
    access->flags = test_span_write_flags(self, caller, name, name_length);
    if (runtime.directed) {
        call_sites_cast(self, caller);
        scheduler_before_write(self, name, name_length);
    }
    struct setting setting = access_observe(self, caller);
    latch_take(&writers);
    self->is_writing = true;
    if (PEEK(dangling_is_watched))
        dangling_check(self, caller);
    direct_edits_before_write(self);
    wrapper_begin_write(self, name, name_length);
    if (self->ignoring > 0)
        return;
    const char *old = environment_find(*platform_environ(), name, name_length);
    bool keeps_old = old && value && !overwrite;
    access->effect = effect_of(op, old, value, overwrite);
    access->old_value = fingerprint_of(old);
    access->value = fingerprint_of(value);
    access->flags |= (keeps_old ? ACCESS_KEEPS_OLD : 0) | audit_write();
    keep_value_text(access, value);

    struct text terminated = text_over(self->name, sizeof self->name);
    text_add_bytes(&terminated, name, name_length);
    if (retention_note_variable_write(hash_text(self->name), op))
        access->flags |= ACCESS_READS_CYCLED;
    if (op == OP_PUTENV && value) {
        POKE(putenv_buffer_for(value)->fingerprint, access->value);
        POKE(putenv_buffer_for(value)->value, (uintptr_t)value);
    }
    /* A test's name is no secret, and masking it would spoil every message. */
    if ((runtime.directed || PEEK(runtime.threaded)) && value &&
        !(self->span && pytest_is_own_variable(name, name_length)))
        tool_link_send_value(self->name, value, access->value);
    access_open_in(access, &setting, runtime_class(RING_KEPT));
    self->epoch++;
    if (access->effect == EFFECT_REMOVE)
        POKE(latest_removal, (uint64_t)access->seq * 2 + 1);
    if (old && access->effect != EFFECT_NONE && PEEK(dangling_is_watched))
        dangling_return_loan(old - name_length - 1);
    if (op == OP_PUTENV && value && !dangling_note_loan(access, setting.stack, name))
        unrecorded_loan(access);
    if (runtime.is_audit)
        meetings_begin_write(self, setting.stack, access->seq);
    if (access->effect != EFFECT_NONE) {
        POKE(next_write, OVERLAPS_FROM | access->seq);
        atomic_store(&write_state, (uint64_t)access->seq * 2 + 1);
    }
}

void access_end_write(struct access *access, bool succeeded)
{
    struct thread *self = access->self;
    if (!self)
        return;
    atomic_store(&write_state, PEEK(write_state) & ~(uint64_t)1);
    if (runtime.is_audit)
        meetings_end_write();
    if (access->seq)
        POKE(next_write, OVERLAPS_FROM | (access->seq + 1));
    if (access->effect == EFFECT_ADD || access->effect == EFFECT_CLEAR)
        dangling_after_write(access);
    if (PEEK(runtime.threaded)) {
        dangling_examine_libc(self);
        modules_note_bypassers(self, false);
    }
    wrapper_end_write(self);
    if (!succeeded)
        access->value = access->old_value;
    access_close(access);
    process_state_note_environment();
    direct_edits_after_write();
    self->is_writing = false;
    latch_drop(&writers);
    if (runtime.directed && self->ignoring <= 0)
        scheduler_access(self, access->op, access->effect, access->name, access->name_length);
    thread_leave(self);
}

bool access_exclude_writers(void)
{
    const uint64_t patience_nanoseconds = 200000000;
    return latch_take_within(&writers, patience_nanoseconds);
}

void access_admit_writers(void)
{
    latch_drop(&writers);
}

uint32_t access_latest_write(void)
{
    return (uint32_t)(PEEK(write_state) / 2);
}

bool access_is_being_written(void)
{
    return PEEK(writers.state) != LATCH_FREE;
}

bool access_has_written(void)
{
    return PEEK(write_state) != 0;
}

void access_check_dangling(struct thread *self, const struct caller *caller)
{
    if (PEEK(dangling_is_watched) && dangling_is_suspected(self, caller) &&
        access_exclude_writers()) {
        dangling_check(self, caller);
        if (caller)
            dangling_check_texts(self);
        access_admit_writers();
    }
}

void access_check_libraries(void)
{
    struct thread *self = PEEK(dangling_is_watched) ? thread_enter() : NULL;
    if (self && access_exclude_writers()) {
        dangling_check_modules(self);
        access_admit_writers();
    }
    thread_leave(self);
}

void access_after_fork(void)
{
    POKE(next_write, OVERLAPS_FROM | 1);
    dangling_after_fork();
    latch_reset(&writers);
    POKE(write_state, 0);
    POKE(latest_removal, 0);
    direct_edits_after_fork();
}
