#include "analysis/support.h"

#include <hashtab.h>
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

struct map_entry {
    void *value;
    size_t size;
    unsigned char key[];
};

/* With the hash here, a search and a move touch no entry in vain. libiberty's table touches every
 * one that it passes, which for a million keys is mostly waiting for memory. */
struct map_slot {
    hashval_t hash;
    struct map_entry *entry;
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

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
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

void *vec_make_room(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = *capacity ? 2 * *capacity : 4;
    return must_resize(items, *capacity, size);
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    /* Most lists come in the order of the trace, which is often the one that is wanted. */
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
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

/* KEY's slot, or the free one that it would take. */
static struct map_slot *find_slot(const struct map *map, hashval_t hash, const void *key,
                                  size_t size)
{
    for (size_t index = hash;; index++) {
        struct map_slot *slot = &map->slots[index & (map->capacity - 1)];
        if (!slot->entry || (slot->hash == hash && slot->entry->size == size &&
                             (!size || memcmp(slot->entry->key, key, size) == 0)))
            return slot;
    }
}

static void grow_map(struct map *map)
{
    size_t capacity = map->capacity ? 2 * map->capacity : 16;
    struct map_slot *slots = must_allocate(capacity, sizeof *slots);
    for (size_t i = 0; i < map->capacity; i++) {
        if (!map->slots[i].entry)
            continue;
        size_t index = map->slots[i].hash & (capacity - 1);
        while (slots[index].entry)
            index = (index + 1) & (capacity - 1);
        slots[index] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
}

void **map_place(struct map *map, const void *key, size_t size)
{
    if (map->count >= map->capacity / 4 * 3)
        grow_map(map);
    hashval_t hash = iterative_hash(key, size, 0);
    struct map_slot *slot = find_slot(map, hash, key, size);
    if (!slot->entry) {
        struct map_entry *entry = arena_allocate(&map->entries, 1, sizeof *entry + size);
        entry->size = size;
        if (size)
            memcpy(entry->key, key, size);
        *slot = (struct map_slot){hash, entry};
        map->count++;
    }
    return &slot->entry->value;
}

void *map_get(const struct map *map, const void *key, size_t size)
{
    if (!map->count)
        return NULL;
    const struct map_entry *entry = find_slot(map, iterative_hash(key, size, 0), key, size)->entry;
    return entry ? entry->value : NULL;
}

void map_free(struct map *map)
{
    free(map->slots);
    arena_free(&map->entries);
    *map = (struct map){0};
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
