#include "runtime/hosts/rust_mutexes.h"

#include "runtime/hosts/rust_lock_words.h"
#include "trace/hash.h"

enum {
    REMEMBERED_MUTEXES = 256
};

/* Hashes of those already looked for; a collision only repeats a record. */
static _Atomic uint64_t looked_for[REMEMBERED_MUTEXES];

void rust_mutexes_note_lifetime(uintptr_t address)
{
    struct thread *self = platform_self();
    if (self && self->is_test && !self->first_mutex && runtime.host_flags & HOST_LIBTEST)
        self->first_mutex = address;
}

bool rust_mutexes_is_libtests(struct thread *self, uintptr_t address)
{
    return address == self->first_mutex && !lock_words_find_pointer(self, address);
}

void rust_mutexes_record_static(struct thread *self, const struct held_lock *lock)
{
    uint64_t key = hash_mix(hash_mix(lock->address, lock->lifetime), runtime.image);
    if (lock->kind != LOCK_MUTEX ||
        atomic_exchange(&looked_for[key % REMEMBERED_MUTEXES], key) == key)
        return;
    uint32_t lock_word = lock_words_find_pointer(self, (uintptr_t)lock->address);
    struct draft draft;
    struct record_mutex_static *record =
        lock_word ? draft_begin(&draft, RECORD_MUTEX_STATIC, self->id, RING_KEPT, sizeof *record, 0)
                  : NULL;
    if (!record)
        return;
    record->address = lock->address;
    record->lifetime = lock->lifetime;
    record->lock_word = lock_word - 1;
    draft_commit(&draft);
}
