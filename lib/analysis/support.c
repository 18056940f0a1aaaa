#include "analysis/support.h"

#include <hashtab.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ARENA_BLOCK_BYTES = 64 * 1024, STATUS_OUT_OF_MEMORY = 2 };

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) unsigned char bytes[];
};

struct map_entry {
    const void *key;
    size_t size;
    hashval_t hash;
    void *value;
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

void *must_allocate(size_t count, size_t size)
{
    size_t bytes = product(count, size);
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        out_of_memory();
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

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = (product(count, size) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        size_t room = bytes > ARENA_BLOCK_BYTES ? bytes : ARENA_BLOCK_BYTES;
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

static hashval_t entry_hash(const void *entry)
{
    return ((const struct map_entry *)entry)->hash;
}

static int entries_equal(const void *left, const void *right)
{
    const struct map_entry *a = left, *b = right;
    return a->hash == b->hash && a->size == b->size && (!a->size || !memcmp(a->key, b->key, a->size));
}

void **map_place(struct map *map, const void *key, size_t size)
{
    if (!map->table)
        map->table = htab_create_alloc(16, entry_hash, entries_equal, NULL, must_allocate, free);
    struct map_entry wanted = {key, size, iterative_hash(key, size, 0), NULL};
    void **slot = htab_find_slot_with_hash(map->table, &wanted, wanted.hash, INSERT);
    if (!*slot) {
        wanted.key = arena_copy(&map->entries, key, size, 1);
        *slot = arena_copy(&map->entries, &wanted, 1, sizeof wanted);
    }
    return &((struct map_entry *)*slot)->value;
}

void *map_get(const struct map *map, const void *key, size_t size)
{
    if (!map->table)
        return NULL;
    struct map_entry wanted = {key, size, iterative_hash(key, size, 0), NULL};
    const struct map_entry *entry = htab_find_with_hash(map->table, &wanted, wanted.hash);
    return entry ? entry->value : NULL;
}

void map_free(struct map *map)
{
    if (map->table)
        htab_delete(map->table);
    map->table = NULL;
    arena_free(&map->entries);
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
