#include "base/base.h"

#include <hashtab.h>
#include <string.h>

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
