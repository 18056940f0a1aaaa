#include "base/base.h"

#include <string.h>

struct map_entry {
    void *value;
    size_t size;
    unsigned char key[];
};

/* With the hash here, a search and a move touch no entry in vain. */
struct map_slot {
    size_t hash;
    struct map_entry *entry;
};

/* Eight bytes at a time. The shift brings the high bits down to those that choose a slot. */
static size_t hash_of(const unsigned char *key, size_t size)
{
    const uint64_t odd = UINT64_C(0xd6e8feb86659fd93);
    uint64_t hash = size;
    for (size_t done = 0; done < size; done += sizeof hash) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, key + done, sizeof word);
        else
            memcpy(&word, key + done, size - done);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    return (size_t)(hash * odd >> 32);
}

/* KEY's slot, or the free one that it would take. */
static struct map_slot *find_slot(const struct map *map, size_t hash, const void *key, size_t size)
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
    size_t hash = hash_of(key, size);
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
    const struct map_entry *entry = find_slot(map, hash_of(key, size), key, size)->entry;
    return entry ? entry->value : NULL;
}

void map_free(struct map *map)
{
    free(map->slots);
    arena_free(&map->entries);
    *map = (struct map){0};
}
