#include "analysis/hosts/rust_mutexes.h"

#include "analysis/hosts/rust_locks.h"

void rust_mutexes_find_statics(struct map *statics, const struct image *image)
{
    struct map sampled_by_index = {0};
    size_t count = image->record->libc == LIBC_APPLE ? image->record_count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct record_sampled *sampled = (const void *)image->records[i];
        if (sampled->head.type == RECORD_SAMPLED)
            *map_place(&sampled_by_index, &sampled->index, sizeof sampled->index) =
                (void *)(uintptr_t)sampled;
    }
    for (size_t i = 0; i < count; i++) {
        const struct record_mutex_static *mutex = (const void *)image->records[i];
        if (mutex->head.type != RECORD_MUTEX_STATIC)
            continue;
        uint32_t index = mutex->lock_word / SAMPLED_MAX_WORDS;
        const struct record_sampled *sampled = map_get(&sampled_by_index, &index, sizeof index);
        if (!sampled)
            continue;
        struct mutex_static found = {
            statics_name(image, sampled, mutex->lock_word % SAMPLED_MAX_WORDS),
            *sampled_name(sampled)};
        uint64_t key[] = {mutex->address, mutex->lifetime};
        *map_place(statics, key, sizeof key) =
            arena_copy(&image->model->arena, &found, 1, sizeof found);
    }
    map_free(&sampled_by_index);
}
