#include <string.h>

#include "symbols/machine_code.h"

enum {
    INSTRUCTION_BYTES = 4,
    PAGE_MASK = 0xfff,
    FARTHEST_PAGE_LOAD = 4096, /* instructions before the load that completes it */
    LONGEST_SET_UP = 12,       /* instructions between a system call's number and the call */
    NUMBER_REGISTER = 8
};

/* Linux's calls on paths, the working folder and the umask. */
static const uint16_t path_calls[] = {5,  6,  8,  9,   11,  12,  14,  15,  17,  27,  33, 34,
                                      35, 36, 37, 38,  43,  45,  48,  49,  50,  53,  54, 56,
                                      78, 79, 88, 166, 221, 276, 281, 291, 437, 439, 452};

static uint32_t instruction_at(struct code code, size_t index)
{
    uint32_t word;
    memcpy(&word, code.bytes + index * INSTRUCTION_BYTES, sizeof word);
    return word;
}

static uint64_t address_of(struct code code, size_t index)
{
    return code.address + index * INSTRUCTION_BYTES;
}

static uint32_t field(uint32_t word, unsigned lowest, unsigned bits)
{
    return word >> lowest & ((UINT32_C(1) << bits) - 1);
}

static uint64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (field(word, lowest, bits) ^ sign) - sign;
}

/* Of adr and adrp. */
static uint64_t split_distance(uint32_t word)
{
    return signed_field(word, 5, 19) << 2 | field(word, 29, 2);
}

/* Whether the latest adrp into BASE before INDEX gives TARGET's page. */
static bool follows_page_load(struct code code, size_t index, uint32_t base, uint64_t target)
{
    for (size_t steps = 0; index-- > 0 && steps < FARTHEST_PAGE_LOAD; steps++) {
        uint32_t word = instruction_at(code, index);
        if ((word & 0x9f00001f) == (0x90000000 | base))
            return (address_of(code, index) >> 12) + split_distance(word) == target >> 12;
    }
    return false;
}

static bool refers_to(struct code code, size_t index, uint64_t target)
{
    uint32_t word = instruction_at(code, index);
    uint64_t distance = target - address_of(code, index);
    bool is_load_or_store = (word & 0xff800000) == 0xf9000000;
    bool is_addition = (word & 0xffc00000) == 0x91000000;
    if (is_load_or_store || is_addition)
        return field(word, 10, 12) * (is_addition ? 1 : 8) == (target & PAGE_MASK) &&
               follows_page_load(code, index, field(word, 5, 5), target);
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return signed_field(word, 0, 26) * INSTRUCTION_BYTES == distance;
    /* A linker may shorten the pair to an ldr from a label, or an adr. */
    if ((word & 0xff000000) == 0x58000000)
        return signed_field(word, 5, 19) * INSTRUCTION_BYTES == distance;
    return (word & 0x9f000000) == 0x10000000 && split_distance(word) == distance;
}

void aarch64_find_uses(struct code code, uint64_t target, address_list *found)
{
    for (size_t index = 0; index < code.size / INSTRUCTION_BYTES; index++) {
        if (refers_to(code, index, target))
            VEC_PUSH(*found, address_of(code, index));
    }
}

static bool may_take_path(struct code code, size_t index)
{
    for (size_t steps = 0; index-- > 0 && steps < LONGEST_SET_UP; steps++) {
        uint32_t word = instruction_at(code, index);
        bool is_jump = (word & 0x7c000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000;
        if (is_jump)
            break;
        if (field(word, 0, 5) != NUMBER_REGISTER)
            continue;
        if ((word & 0x7fe00000) != 0x52800000) /* movz */
            break;
        for (size_t i = 0; i < COUNT_OF(path_calls); i++) {
            if (field(word, 5, 16) == path_calls[i])
                return true;
        }
        return false;
    }
    return true;
}

void aarch64_find_system_calls(struct code code, bool is_linux, address_list *found)
{
    uint32_t svc = is_linux ? 0xd4000001 : 0xd4001001;
    for (size_t index = 0; index < code.size / INSTRUCTION_BYTES; index++) {
        if (instruction_at(code, index) == svc && (!is_linux || may_take_path(code, index)))
            VEC_PUSH(*found, address_of(code, index));
    }
}
