/*
 * The name is in the thread's handle, an Arc. From Rust 1.93 the start routine's argument points at
 * that. Before, the argument is a boxed closure (its data, then its vtable), which has captured it.
 */
#include "runtime/hosts/rust_thread_name.h"

#include <string.h>

enum {
    MOST_CAPTURED_WORDS = 16,
    MOST_HANDLES = 64,
    LOWEST_ADDRESS = 4096
};

/* No longer than std's, so that the next allocation, which may be another's handle, stays out. */
struct handle {
    uintptr_t strong;
    uintptr_t weak;
    uintptr_t fields[5];
};

struct vtable {
    uintptr_t drop;
    uintptr_t size;
    uintptr_t alignment;
};

void rust_thread_name_take_hints(struct thread *child)
{
    /* The allocation may be shorter than the hints and end at a page's end. */
    if (!platform_peek(child->name_hints, (uintptr_t)child->argument, sizeof child->name_hints))
        platform_peek(child->name_hints, (uintptr_t)child->argument, 2 * sizeof(uintptr_t));
}

static bool peek(void *to, uintptr_t from, size_t size)
{
    return from >= LOWEST_ADDRESS && platform_peek(to, from, size);
}

/* std keeps the name as a boxed C string: a pointer, then a size that counts the NUL. */
static bool read_name(struct thread *self, uintptr_t pointer, uintptr_t size, const char *start)
{
    if (size <= strlen(start) || size > RECORD_MAX_NAME || !peek(self->name, pointer, size))
        return false;
    return strnlen(self->name, size) == size - 1 && strncmp(self->name, start, strlen(start)) == 0;
}

static bool read_from_handle(struct thread *self, uintptr_t address, const char *start)
{
    struct handle handle;
    if (!peek(&handle, address, sizeof handle) || !handle.strong || handle.strong > MOST_HANDLES ||
        handle.weak != 1)
        return false;
    for (size_t i = 0; i + 1 < sizeof handle.fields / sizeof handle.fields[0]; i++)
        if (read_name(self, handle.fields[i], handle.fields[i + 1], start))
            return true;
    return false;
}

/* The closure is running, so its box is still allocated. */
static bool read_from_closure(struct thread *self, const uintptr_t box[2], const char *start)
{
    struct vtable vtable;
    uintptr_t captured[MOST_CAPTURED_WORDS];
    if (!peek(&vtable, box[1], sizeof vtable) || vtable.alignment % sizeof(uintptr_t))
        return false;
    /* The user's own captures may be large, and come first or last. */
    size_t words = vtable.size / sizeof(uintptr_t);
    size_t count = words < MOST_CAPTURED_WORDS ? words : MOST_CAPTURED_WORDS;
    for (size_t end = 0; end < 1U + (count < words); end++) {
        uintptr_t from = box[0] + end * (words - count) * sizeof(uintptr_t);
        if (!peek(captured, from, count * sizeof(uintptr_t)))
            return false;
        for (size_t i = 0; i < count; i++)
            if (read_from_handle(self, captured[i], start))
                return true;
    }
    return false;
}

bool rust_thread_name_complete(struct thread *self, const char *start)
{
    if (read_from_handle(self, self->name_hints[0], start) ||
        read_from_closure(self, self->name_hints, start))
        return true;
    /* Last, since behind an old toolchain's two words lies whatever the heap held before. */
    for (unsigned hint = 1; hint < NAME_HINTS; hint++)
        if (read_from_handle(self, self->name_hints[hint], start))
            return true;
    return false;
}
