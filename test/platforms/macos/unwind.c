/* libgcc's unwinder has Apple's interface. It only needs help to find a Mach-O function's rules. */
#include <string.h>
#include <unwind.h>

#include "libsystem.h"

AS_IN_GLIBC(_Unwind_Backtrace);
AS_IN_GLIBC(_Unwind_DeleteException);
AS_IN_GLIBC(_Unwind_GetIP);
AS_IN_GLIBC(_Unwind_GetIPInfo);
AS_IN_GLIBC(_Unwind_GetLanguageSpecificData);
AS_IN_GLIBC(_Unwind_GetRegionStart);
AS_IN_GLIBC(_Unwind_RaiseException);
AS_IN_GLIBC(_Unwind_Resume);
AS_IN_GLIBC(_Unwind_SetGR);
AS_IN_GLIBC(_Unwind_SetIP);

/* ---- __unwind_info, as <mach-o/compact_unwind_encoding.h> has it ---- */

enum {
    PAGE_COMPRESSED = 3,
    LOW_BITS = 0x00ffffff,
    MODE_BITS = 0x0f000000,
    MODE_DWARF = 0x03000000,
    MODE_FRAME = 0x04000000,
    HAS_HANDLERS = 0x40000000
};

struct table {
    uint32_t version;
    uint32_t encodings, encoding_count;
    uint32_t personalities, personality_count;
    uint32_t index, index_count;
};

struct index_entry {
    uint32_t first_function, page, handlers;
};

struct page {
    uint32_t kind;
    uint16_t entries, entry_count;
    uint16_t encodings, encoding_count;
};

struct function {
    uint32_t start; /* from the image's header */
    uint32_t encoding;
};

static const void *at(const void *base, size_t offset)
{
    return (const char *)base + offset;
}

static struct function function_in_page(const struct table *table, const struct index_entry *index,
                                        size_t i)
{
    const struct page *page = at(table, index->page);
    if (page->kind != PAGE_COMPRESSED)
        return ((const struct function *)at(page, page->entries))[i];
    uint32_t entry = ((const uint32_t *)at(page, page->entries))[i], which = entry >> 24;
    const uint32_t *common = at(table, table->encodings), *own = at(page, page->encodings);
    return (struct function){index->first_function + (entry & LOW_BITS),
                             which < table->encoding_count ? common[which]
                                                           : own[which - table->encoding_count]};
}

static struct function find_function(const struct table *table, uintptr_t offset)
{
    const struct index_entry *index = at(table, table->index);
    const struct index_entry *end = index + table->index_count - 1;
    if (offset < index->first_function || offset >= end->first_function)
        return (struct function){0, 0};
    while (index[1].first_function <= offset)
        index++;
    size_t low = 0, high = ((const struct page *)at(table, index->page))->entry_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(function_in_page(table, index, middle).start <= offset ? &low : &high) = middle;
    }
    return function_in_page(table, index, low);
}

/* ---- DWARF's rules for a compact frame ---- */

enum {
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_DEFINE = 0x0c,
    FRAME_POINTER = 29,
    RETURN_ADDRESS = 30
};

struct rules {
    uint32_t common_size, common_id;
    unsigned char common[8];
    uint32_t own_size, distance_to_common;
    uint64_t unused_range[2];
    unsigned char steps[64];
};

/* Pairs of registers lie under the frame's record, in the order of their bits. */
static const void *rules_of_frame(uint32_t encoding)
{
    static const struct {
        uint32_t bit;
        unsigned char first;
    } pairs[] = {{0x001, 19}, {0x002, 21}, {0x004, 23}, {0x008, 25}, {0x010, 27},
                 {0x100, 72}, {0x200, 74}, {0x400, 76}, {0x800, 78}};
    static _Thread_local struct rules rules;

    /* Version 1, no augmentation, and offsets in steps of -8 bytes. */
    rules = (struct rules){.common_size = sizeof rules.common_id + sizeof rules.common,
                           .common = {1, 0, 1, 0x78, RETURN_ADDRESS},
                           .own_size = sizeof rules - offsetof(struct rules, distance_to_common),
                           .distance_to_common = offsetof(struct rules, distance_to_common)};
    const unsigned char record[] = {CFA_DEFINE,          FRAME_POINTER,  16,
                                    CFA_OFFSET_EXTENDED, RETURN_ADDRESS, 1,
                                    CFA_OFFSET_EXTENDED, FRAME_POINTER,  2};
    unsigned char *step = mempcpy(rules.steps, record, sizeof record), slot = 3;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        for (unsigned char half = 0; half < 2 && encoding & pairs[i].bit; half++) {
            *step++ = CFA_OFFSET_EXTENDED;
            *step++ = pairs[i].first + half;
            *step++ = slot++;
        }
    }
    return &rules.own_size;
}

struct bases {
    const void *text, *data, *function;
};

const void *find_rules(void *pc, struct bases *bases) __asm__("__wrap__Unwind_Find_FDE");
const void *find_elf_rules(void *pc, struct bases *bases) __asm__("__real__Unwind_Find_FDE");

const void *find_rules(void *pc, struct bases *bases)
{
    const struct image *image = loader_image_at((uintptr_t)pc);
    const struct table *table =
        image ? (const void *)image_section(image, "__unwind_info").start : NULL;
    if (!table)
        return find_elf_rules(pc, bases);

    struct function function = find_function(table, (uintptr_t)pc - (uintptr_t)image->header);
    *bases = (struct bases){.function = at(image->header, function.start)};
    if ((function.encoding & MODE_BITS) == MODE_DWARF)
        return image_section(image, "__eh_frame").start + (function.encoding & LOW_BITS);
    if (function.encoding & HAS_HANDLERS)
        libsystem_lacks("handlers in compact frames");
    return (function.encoding & MODE_BITS) == MODE_FRAME ? rules_of_frame(function.encoding) : NULL;
}
