/* Common uses of a map: as a set, with pointers for keys, and with values that it owns. */
#ifndef ENVRACE_BASE_SETS_H
#define ENVRACE_BASE_SETS_H

#include <string.h>

#include "base/base.h"

/* Each returns whether the key is new to the set. */
static inline bool set_add_key(struct map *set, const void *key, size_t size)
{
    void **place = map_place(set, key, size);
    bool is_new = !*place;
    *place = place;
    return is_new;
}

static inline bool set_add(struct map *set, const void *pointer)
{
    return set_add_key(set, &pointer, sizeof pointer);
}

static inline bool set_add_text(struct map *set, const char *text)
{
    return set_add_key(set, text, strlen(text));
}

/* As map_place() and map_get(), for a key that is a pointer. */
static inline void **map_place_of(struct map *map, const void *pointer)
{
    return map_place(map, &pointer, sizeof pointer);
}

static inline void *map_get_of(const struct map *map, const void *pointer)
{
    return map_get(map, &pointer, sizeof pointer);
}

/* KEY's count, which is 0 at first. */
static inline size_t *map_count(struct map *map, const void *key, size_t size)
{
    return (size_t *)map_place(map, key, size);
}

static inline size_t *map_count_of(struct map *map, const void *pointer)
{
    return map_count(map, &pointer, sizeof pointer);
}

/* KEY's value, which is BYTES zeros at first and lasts as long as the map. */
static inline void *map_need(struct map *map, const void *key, size_t size, size_t bytes)
{
    void **place = map_place(map, key, size);
    return *place ? *place : (*place = arena_allocate(&map->entries, 1, bytes));
}

static inline void *map_need_of(struct map *map, const void *pointer, size_t bytes)
{
    return map_need(map, &pointer, sizeof pointer, bytes);
}

#endif
