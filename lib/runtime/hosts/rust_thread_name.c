#include "runtime/hosts/rust_thread_name.h"

#include <string.h>

enum {
    HANDLE_WORDS = 10,
    LOWEST_ADDRESS = 4096
};

/* The hint that led to the last name; one binary has one layout. */
static _Atomic unsigned best_hint;

void rust_thread_name_take_hints(struct thread *child)
{
    /* The allocation may be shorter than the hints and end at a page's end. */
    if (!platform_peek(child->name_hints, (uintptr_t)child->argument, sizeof child->name_hints))
        platform_peek(child->name_hints, (uintptr_t)child->argument, sizeof child->name_hints[0]);
}

/* std keeps the name as a boxed C string: a pointer, then a size that counts the NUL. */
static bool read_name(struct thread *self, uintptr_t pointer, uintptr_t size, const char *start)
{
    if (pointer < LOWEST_ADDRESS || size <= strlen(start) || size > RECORD_MAX_NAME ||
        !platform_peek(self->name, pointer, size))
        return false;
    return strnlen(self->name, size) == size - 1 && strncmp(self->name, start, strlen(start)) == 0;
}

bool rust_thread_name_complete(struct thread *self, const char *start)
{
    unsigned first = PEEK(best_hint);
    for (unsigned tried = 0; tried < NAME_HINTS; tried++) {
        unsigned hint = (first + tried) % NAME_HINTS;
        uintptr_t words[HANDLE_WORDS];
        if (self->name_hints[hint] < LOWEST_ADDRESS ||
            !platform_peek(words, self->name_hints[hint], sizeof words))
            continue;
        for (unsigned word = 0; word + 1 < HANDLE_WORDS; word++) {
            if (read_name(self, words[word], words[word + 1], start)) {
                POKE(best_hint, hint);
                return true;
            }
        }
    }
    return false;
}
