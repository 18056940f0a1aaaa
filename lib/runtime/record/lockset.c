#include "runtime/record/lockset.h"

#include "runtime/core/text.h"
#include "runtime/hosts/python.h"
#include "trace/hash.h"

enum {
    NAMED_LOCKS = 256
};

/* Hashes of the names already recorded; a collision only repeats a record. */
static _Atomic uint64_t named[NAMED_LOCKS];

static void remove_at(struct thread *self, unsigned index)
{
    self->held_count--;
    for (; index < self->held_count; index++) {
        self->held[index] = self->held[index + 1];
        self->held_files[index] = self->held_files[index + 1];
    }
}

bool lockset_remove(struct thread *self, uintptr_t lock)
{
    for (unsigned i = self->held_count; i-- > 0;) {
        if (self->held[i].address == lock) {
            bool shared = self->held[i].shared;
            remove_at(self, i);
            return shared;
        }
    }
    return false;
}

static void record_name(struct thread *self, uintptr_t lock, const char *name)
{
    uint64_t key = hash_mix(hash_mix(hash_text(name), lock), runtime.image);
    if (atomic_exchange(&named[key % NAMED_LOCKS], key) == key)
        return;
    size_t size = draft_text_size(name, RECORD_MAX_NAME);
    struct draft draft;
    struct record_lock_name *record = draft_begin(&draft, RECORD_LOCK_NAME, self->id,
                                                  runtime_class(RING_KEPT), sizeof *record, size);
    if (!record)
        return;
    record->address = lock;
    draft_add_text(&draft, name, size);
    draft_commit(&draft);
}

void lockset_file_acquired(struct thread *self, int fd, uint64_t identity, bool shared)
{
    self->busy = true;
    lockset_remove(self, (uintptr_t)identity); /* a second flock converts the first */
    lockset_settle(self);
    if (self->held_count < RECORD_MAX_LOCKS)
        self->held_files[self->held_count] = fd;
    if (platform_file_path(fd, self->name, sizeof self->name))
        record_name(self, (uintptr_t)identity, text_base_name(self->name));
    thread_leave(self);
    lockset_acquired(self, (uintptr_t)identity, LOCK_FILE, shared);
}

void lockset_declared(struct thread *self, uintptr_t lock, const char *name, bool shared)
{
    self->busy = true;
    if (name)
        record_name(self, lock, name);
    thread_leave(self);
    lockset_acquired(self, lock, LOCK_DECLARED, shared);
}

uint64_t lockset_settle(struct thread *self)
{
    uint64_t hash = 0;
    for (unsigned i = self->held_count; i-- > 0;) {
        const struct held_lock *lock = &self->held[i];
        /* Closing the descriptor drops a file lock, and close is not hooked. */
        bool is_gone = lock->kind == LOCK_FILE &&
                       (uintptr_t)platform_file_identity(self->held_files[i]) != lock->address;
        if (is_gone || lock->kind == LOCK_INTERPRETER)
            remove_at(self, i);
        else
            hash = hash_mix(hash, lock->address + lock->shared);
    }
    uintptr_t interpreter = runtime.host_flags & HOST_PYTHON ? python_held_lock() : 0;
    if (interpreter && self->held_count < RECORD_MAX_LOCKS) {
        self->held[self->held_count++] = (struct held_lock){interpreter, LOCK_INTERPRETER, false};
        hash = hash_mix(hash, interpreter);
    }
    return hash;
}
