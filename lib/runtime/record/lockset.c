#include "runtime/record/lockset.h"

#include <string.h>

#include "runtime/core/table.h"
#include "runtime/core/text.h"
#include "runtime/hosts/python.h"
#include "runtime/hosts/rust_mutexes.h"
#include "trace/hash.h"

enum {
    NAMED_LOCKS = 256
};

/* Hashes of the names already recorded; a collision only repeats a record. */
static _Atomic uint64_t named[NAMED_LOCKS];

/* The lifetimes that have ended at an address, since an access was first made under a lock there.
 * A lock that is held cannot end, so taking one need not look. */
static struct table endings;

static void remove_at(struct thread *self, unsigned index)
{
    self->held_count--;
    for (; index < self->held_count; index++) {
        self->held[index] = self->held[index + 1];
        self->held_files[index] = self->held_files[index + 1];
    }
}

static int index_of(const struct thread *self, uintptr_t lock)
{
    int index = (int)self->held_count - 1;
    while (index >= 0 && self->held[index].address != lock)
        index--;
    return index;
}

bool lockset_remove(struct thread *self, uintptr_t lock)
{
    int index = index_of(self, lock);
    if (index < 0) {
        self->unlisted_locks -= self->unlisted_locks > 0;
        return false;
    }
    bool shared = self->held[index].shared;
    remove_at(self, (unsigned)index);
    return shared;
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
    if (index_of(self, (uintptr_t)identity) >= 0)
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

void lockset_end_lifetime(uintptr_t lock)
{
    _Atomic uint32_t *ended = table_find(&endings, lock);
    if (ended)
        atomic_fetch_add(ended, 1);
    if (rust_mutexes_are_hooked())
        rust_mutexes_note_lifetime(lock);
    clocks_forget(lock);
    clocks_forget(lockset_readers_of(lock));
}

/* False if it cannot be told from the earlier locks at its address. */
static bool find_lifetime(struct held_lock *lock)
{
    if (lock->lifetime || (lock->kind != LOCK_MUTEX && lock->kind != LOCK_RWLOCK))
        return true;
    _Atomic uint32_t *ended = table_add(&endings, lock->address);
    if (ended)
        lock->lifetime = atomic_load(ended) % INT32_MAX + 1;
    return ended != NULL;
}

uint64_t lockset_settle(struct thread *self)
{
    uint64_t hash = 0;
    for (unsigned i = self->held_count; i-- > 0;) {
        struct held_lock *lock = &self->held[i];
        /* Closing the descriptor drops a file lock, and close is not hooked. */
        bool is_gone = lock->kind == LOCK_FILE &&
                       (uintptr_t)platform_file_identity(self->held_files[i]) != lock->address;
        bool is_libtests =
            self->first_mutex && i == 0 && rust_mutexes_is_libtests(self, (uintptr_t)lock->address);
        if (is_gone || is_libtests || lock->kind == LOCK_INTERPRETER) {
            remove_at(self, i);
        } else if (find_lifetime(lock)) {
            if (rust_mutexes_are_hooked())
                rust_mutexes_record_static(self, lock);
            hash = hash_mix(hash_mix(hash, lock->address + lock->shared), lock->lifetime);
        } else {
            remove_at(self, i);
            self->unlisted_locks++;
        }
    }
    uintptr_t interpreter = runtime.host_flags & HOST_PYTHON ? python_global_lock() : 0;
    if (interpreter && self->held_count < RECORD_MAX_LOCKS) {
        self->held[self->held_count++] =
            (struct held_lock){.address = interpreter, .kind = LOCK_INTERPRETER};
        hash = hash_mix(hash, interpreter);
    }
    return hash;
}

void lockset_pass_on(struct thread *self, struct thread *child)
{
    lockset_settle(self);
    unsigned count = self->creator_lock_count;
    memcpy(child->creator_locks, self->creator_locks, count * sizeof self->creator_locks[0]);
    for (unsigned i = 0; i < self->held_count && count < RECORD_MAX_LOCKS; i++) {
        child->creator_locks[count] = self->held[i];
        child->creator_locks[count++].is_creators = true;
    }
    child->creator_lock_count = count;
    child->creator_locks_cut = self->creator_locks_cut || self->unlisted_locks ||
                               count < self->creator_lock_count + self->held_count;
}
