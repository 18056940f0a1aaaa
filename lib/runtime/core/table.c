#include "runtime/core/table.h"

#include "trace/hash.h"

enum {
    ENTRIES = 1 << 16,
    MOST_PROBES = 32
};

struct table_entry {
    _Atomic uint64_t key;
    _Atomic uint32_t count;
};

static _Atomic uint32_t *search(struct table_entry *entries, uint64_t key, bool adds)
{
    uint64_t first = hash_mix(0, key);
    for (unsigned probe = 0; entries && probe < MOST_PROBES; probe++) {
        struct table_entry *entry = &entries[(first + probe) % ENTRIES];
        uint64_t found = atomic_load(&entry->key);
        if (!found && !adds)
            break;
        if ((!found && atomic_compare_exchange_strong(&entry->key, &found, key)) || found == key)
            return &entry->count;
    }
    return NULL;
}

_Atomic uint32_t *table_find(struct table *table, uint64_t key)
{
    return search(atomic_load(&table->entries), key, false);
}

_Atomic uint32_t *table_add(struct table *table, uint64_t key)
{
    if (!atomic_load(&table->entries)) {
        struct table_entry *none = NULL, *fresh = platform_map(ENTRIES * sizeof *fresh);
        if (fresh && !atomic_compare_exchange_strong(&table->entries, &none, fresh))
            platform_unmap(fresh, ENTRIES * sizeof *fresh);
    }
    return search(atomic_load(&table->entries), key, true);
}

bool table_is_first_use(struct table *table, uint64_t key)
{
    _Atomic uint32_t *count = table_add(table, key);
    return !count || (atomic_load(count) == 0 && atomic_fetch_add(count, 1) == 0);
}
