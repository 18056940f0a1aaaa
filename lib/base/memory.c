#include "base/base.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_ARENA_BLOCK = 1024,
    LARGEST_ARENA_BLOCK = 16 << 20,
    HUGE_PAGE_BYTES = 2 << 20,
    STATUS_OUT_OF_MEMORY = 2
};

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) unsigned char bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("envrace: out of memory\n", stderr);
    exit(STATUS_OUT_OF_MEMORY);
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    return bytes;
}

/* A large trace is otherwise slowed by page faults and TLB misses, out of step with its size. */
static void ask_for_huge_pages(char *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (bytes >= LARGEST_ARENA_BLOCK)
        madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

void *must_allocate(size_t count, size_t size)
{
    size_t bytes = product(count, size);
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        out_of_memory();
    ask_for_huge_pages(memory, bytes);
    return memory;
}

void *must_resize(void *memory, size_t count, size_t size)
{
    size_t bytes = product(count, size);
    void *moved = realloc(memory, bytes ? bytes : 1);
    if (!moved)
        out_of_memory();
    return moved;
}

char *must_copy(const char *text)
{
    return must_format("%s", text);
}

char *must_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = (product(count, size) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        /* Most arenas belong to small maps, so blocks start small. */
        size_t usual = block ? 2 * block->size : SMALLEST_ARENA_BLOCK;
        usual = usual < LARGEST_ARENA_BLOCK ? usual : LARGEST_ARENA_BLOCK;
        size_t room = bytes > usual ? bytes : usual;
        block = must_allocate(1, sizeof *block + room);
        block->size = room;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(arena, count, size);
    return count && size ? memcpy(copy, items, count * size) : copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    char *kept = arena_text(arena, text);
    free(text);
    return kept;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
