#include "base/base.h"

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
