#include "symbols/ranges.h"

#include <limits.h>
#include <string.h>

enum {
    FEW_RANGES = 64
};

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

/* A program has a range for each function, and comparing those takes several times as long. */
static void sort_by_start(struct range *all, size_t count)
{
    struct range *spare = must_allocate(count, sizeof *spare), *from = all, *to = spare;
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= all[i].start ^ all[0].start;
    for (unsigned shift = 0; shift < 64; shift += CHAR_BIT) {
        if (!(uint8_t)(differences >> shift))
            continue;
        size_t places[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            places[(uint8_t)(from[i].start >> shift) + 1]++;
        for (size_t digit = 1; digit < COUNT_OF(places); digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(uint8_t)(from[i].start >> shift)]++] = from[i];
        struct range *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != all)
        memcpy(all, from, count * sizeof *all);
    free(spare);
}

static void sort(struct range *all, size_t count)
{
    bool is_long = count > FEW_RANGES;
    if (is_long)
        sort_by_start(all, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && (!is_long || all[end].start == all[first].start))
            end++;
        if (end - first > 1)
            qsort(all + first, end - first, sizeof *all, outermost_first);
    }
}

static void sort_and_link(struct ranges *ranges)
{
    sort(ranges->all.items, ranges->all.count);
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
