#include "runtime/events/wrapper.h"

#include "runtime/core/environment.h"
#include "runtime/hosts/detect.h"

static _Atomic uintptr_t common_lock;
static _Atomic bool has_read, has_written;

static bool is_watched(const struct thread *self)
{
    return runtime.foreign_getenv && self && self->id && PEEK(runtime.threaded) &&
           runtime.description.libc != LIBC_APPLE && !(runtime.host_flags & HOST_WRAPPER_LAPSES);
}

static struct wrapped_call *current_call(void)
{
    struct thread *self = platform_self();
    return self && self->wrapped.is_under_way ? &self->wrapped : NULL;
}

static void conclude(struct thread *self, _Atomic bool *has_such_call)
{
    uintptr_t lock = self->wrapped.covered_by, known = 0;
    atomic_compare_exchange_strong(&common_lock, &known, lock);
    atomic_store(has_such_call, true);
    if (!lock || (known && known != lock))
        detect_more(self->id, HOST_WRAPPER_LAPSES);
    else if (atomic_load(&has_read) && atomic_load(&has_written))
        detect_more(self->id, HOST_WRAPPER_LOCKS);
}

char *wrapper_read(const char *name)
{
    struct thread *self = platform_self();
    if (!is_watched(self) || self->wrapped.is_under_way)
        return runtime.foreign_getenv(name);
    self->wrapped = (struct wrapped_call){.is_under_way = true};
    char *value = runtime.foreign_getenv(name);
    self->wrapped.is_under_way = false;
    conclude(self, &has_read);
    return value;
}

void wrapper_reaches_libc(void)
{
    struct wrapped_call *call = current_call();
    if (call && !call->name)
        call->covered_by = call->lock;
}

/* Changes when the write takes effect. */
static uintptr_t written_state(const struct wrapped_call *call)
{
    char **entries = *platform_environ();
    const char *entry = call->length ? environment_find(entries, call->name, call->length)
                        : entries    ? entries[0]
                                     : NULL;
    return (uintptr_t)entry;
}

void wrapper_begin_write(struct thread *self, const char *name, size_t length)
{
    if (!is_watched(self))
        return;
    self->wrapped = (struct wrapped_call){.is_under_way = true, .name = name, .length = length};
    self->wrapped.before = written_state(&self->wrapped);
}

void wrapper_end_write(struct thread *self)
{
    struct wrapped_call *call = current_call();
    if (!call)
        return;
    call->is_under_way = false;
    if (written_state(call) != call->before)
        conclude(self, &has_written);
}

/* Only the outermost lock counts: an allocator takes others within. */
void wrapper_locked(uintptr_t lock, bool shared)
{
    struct wrapped_call *call = current_call();
    if (call && !call->lock && (!call->name || (!shared && written_state(call) == call->before)))
        call->lock = lock;
}

void wrapper_unlocking(uintptr_t lock)
{
    struct wrapped_call *call = current_call();
    if (!call || call->lock != lock)
        return;
    if (call->name && written_state(call) != call->before)
        call->covered_by = lock;
    call->lock = 0;
}
