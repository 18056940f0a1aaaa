#include "symbols/ranges.h"

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t rank, void *value)
{
    if (start >= end)
        return;
    VEC_PUSH(ranges->all, (struct range){start, end, value, rank, 0});
    ranges->sorted = false;
}

static int outermost_first(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    if (a->end != b->end)
        return COMPARE(b->end, a->end);
    return COMPARE(a->rank, b->rank);
}

static void sort_and_link(struct ranges *ranges)
{
    VEC_SORT(ranges->all, outermost_first);
    struct range *all = ranges->all.items;
    for (uint32_t i = 0; i < ranges->all.count; i++) {
        uint32_t earlier = i;
        while (earlier && all[earlier - 1].end < all[i].end)
            earlier = all[earlier - 1].enclosing;
        all[i].enclosing = earlier;
    }
    ranges->sorted = true;
}

const struct range *ranges_find(struct ranges *ranges, uint64_t address)
{
    if (!ranges->sorted)
        sort_and_link(ranges);
    const struct range *all = ranges->all.items;
    size_t low = 0, high = ranges->all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low && all[low - 1].end <= address)
        low = all[low - 1].enclosing;
    return low ? &all[low - 1] : NULL;
}

void ranges_free(struct ranges *ranges)
{
    VEC_FREE(ranges->all);
}
