#include <string.h>

#include "symbols/machine_code.h"

enum {
    DISPLACEMENT_BYTES = 4,
    LONGEST_INSTRUCTION = 15,
    RUN_UP_BYTES = 512,  /* decoding from any byte falls into step long before that */
    LONGEST_SET_UP = 48, /* bytes between loading a system call's number and making it */
    SURELY_CODE = 64     /* instructions in a row, which a table among the code does not give */
};

/* Linux's calls on paths, the working folder and the umask. */
static const uint16_t path_calls[] = {
    2,   4,   6,   21,  59,  76,  79,  80,  81,  82,  83,  84,  85,  86,  87,  88,  89,  90,
    92,  94,  95,  132, 133, 137, 188, 189, 191, 192, 194, 195, 197, 198, 235, 254, 257, 258,
    259, 260, 261, 262, 263, 264, 265, 266, 267, 268, 269, 280, 316, 322, 332, 437, 439, 452};

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* An operand relative to the next instruction. The third byte of the distance stays the same over
 * 64 KiB of code, so memchr can do the search. */
void x86_64_find_uses(struct code code, uint64_t target, address_list *found)
{
    for (size_t at = 1; at + DISPLACEMENT_BYTES <= code.size; at++) {
        uint32_t distance = (uint32_t)(target - (code.address + at + DISPLACEMENT_BYTES));
        size_t span = (distance & UINT16_MAX) + 1, left = code.size - DISPLACEMENT_BYTES - at + 1;
        span = span < left ? span : left;
        const uint8_t *third = memchr(code.bytes + at + 2, (int)(distance >> 16 & 0xff), span);
        size_t skipped = third ? (size_t)(third - (code.bytes + at + 2)) : span - 1;
        at += skipped;
        uint8_t before = code.bytes[at - 1];
        bool is_relative = (before & 0xc7) == 5 || before == 0xe8 || before == 0xe9;
        if (is_relative && word_at(code.bytes + at) == distance - skipped)
            VEC_PUSH(*found, code.address + at);
    }
}

/* ---- The lengths of instructions, since two bytes of an operand often spell "syscall" ---- */

/*
 * What follows each opcode: '.' nothing, 'b' a byte, 'w' two, 'e' three, 'z' an operand of up to
 * four, 'v' one of up to eight, 'a' an address, 'm' a ModRM byte, 'B' and 'Z' that and then 'b' or
 * 'z', 'g' and 'G' those only for TEST. 'p' is a prefix, 'x' an escape, and '!' is invalid.
 */
static const char first_map[] = "mmmmbz!!mmmmbz!xmmmmbz!!mmmmbz!!mmmmbzp!mmmmbzp!mmmmbzp!mmmmbzp!"
                                "pppppppppppppppp................!!xmppppzZbB....bbbbbbbbbbbbbbbb"
                                "BZ!Bmmmmmmmmmmmm..........!.....aaaa....bz......bbbbbbbbvvvvvvvv"
                                "BBw.xxBZe.w..b!.mmmm!!!.mmmmmmmmbbbbbbbbzz!b....p.pp..gG......mm";
static const char second_map[] = "mmmm!.....!.!m.Bmmmmmmmmmmmmmmmmmmmm!!!!mmmmmmmm......!.x!x!!!!!"
                                 "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mm!!mmmm"
                                 "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm...mBm!!...mBmmmmmmmmmmmmmBmmmmm"
                                 "mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

/* Moves *AT past the opcode. The maps are numbered as VEX does. */
static char read_opcode(const uint8_t **at)
{
    uint8_t first = *(*at)++;
    if (first_map[first] != 'x')
        return first_map[first];
    const uint8_t *rest = *at;
    unsigned map = first == 0xc5   ? 1
                   : first != 0x0f ? rest[0] & 7U
                   : *rest == 0x38 ? 2
                   : *rest == 0x3a ? 3
                                   : 1;
    *at += first == 0x62 ? 3 : first == 0xc4 ? 2 : first == 0xc5 || map > 1;
    uint8_t last = *(*at)++;
    if (map != 1)
        return map == 3 ? 'B' : 'm';
    return (char)(first == 0x62 && second_map[last] == '!' ? 'm' : second_map[last]);
}

static size_t modrm_length(const uint8_t *modrm)
{
    unsigned mode = *modrm >> 6;
    bool has_index = mode != 3 && (*modrm & 7) == 4;
    bool lacks_base = mode == 0 && (modrm[has_index] & 7) == 5;
    return 1 + (size_t)has_index + (mode == 2 || lacks_base ? DISPLACEMENT_BYTES : mode == 1);
}

/* 0 if it is invalid. */
static size_t instruction_length(const uint8_t *start, size_t left)
{
    uint8_t bytes[2 * LONGEST_INSTRUCTION] = {0};
    memcpy(bytes, start, left < LONGEST_INSTRUCTION ? left : LONGEST_INSTRUCTION);
    const uint8_t *at = bytes;
    bool is_narrow = false, is_wide = false;
    for (; first_map[*at] == 'p'; at++) {
        is_narrow |= *at == 0x66;
        is_wide = (*at & 0xf8) == 0x48;
    }
    char form = read_opcode(&at);
    if (form == '!' || form == 'x')
        return 0;
    if (form == 'g' || form == 'G')
        form = (char)(*at & 0x30 ? 'm' : form == 'g' ? 'B' : 'Z');
    size_t length = (size_t)(at - bytes) + (strchr("mBZ", form) ? modrm_length(at) : 0);
    if (form == 'a' || (form == 'v' && is_wide))
        return length + sizeof(uint64_t);
    if (strchr("vzZ", form))
        return length + (is_narrow && !is_wide ? sizeof(uint16_t) : sizeof(uint32_t));
    return length + (form == 'e' ? 3 : form == 'w' ? 2 : form == 'b' || form == 'B');
}

/* ---- System calls ---- */

/* What the instructions before an offset show. */
struct run_up {
    bool is_in_step; /* an instruction starts there */
    bool is_code;
    bool has_number;
    uint32_t number;
};

static void note_number(struct run_up *run_up, const uint8_t *bytes, size_t length)
{
    bool is_move =
        (length == 5 && *bytes == 0xb8) || (length == 7 && memcmp(bytes, "\x48\xc7\xc0", 3) == 0);
    bool is_zeroing = length == 2 && memcmp(bytes, "\x31\xc0", 2) == 0;
    bool leaves = *bytes == 0xc3 || *bytes == 0xe8 || *bytes == 0xe9 || *bytes == 0xeb;
    if (is_move || is_zeroing)
        run_up->number = is_move ? word_at(bytes + length - sizeof(uint32_t)) : 0;
    run_up->has_number = is_move || is_zeroing || (run_up->has_number && !leaves);
}

static struct run_up run_up_to(struct code code, size_t offset)
{
    struct run_up run_up = {0};
    size_t at = offset > RUN_UP_BYTES ? offset - RUN_UP_BYTES : 0, in_a_row = at ? 0 : SURELY_CODE;
    while (at < offset) {
        size_t length = instruction_length(code.bytes + at, code.size - at);
        in_a_row = length ? in_a_row + 1 : 0;
        if (offset - at <= LONGEST_SET_UP && at + length <= offset)
            note_number(&run_up, code.bytes + at, length);
        at += length ? length : 1;
    }
    run_up.is_in_step = at == offset;
    run_up.is_code = in_a_row >= SURELY_CODE;
    return run_up;
}

static bool takes_path(uint32_t number)
{
    for (size_t i = 0; i < COUNT_OF(path_calls); i++) {
        if (number == path_calls[i])
            return true;
    }
    return false;
}

void x86_64_find_system_calls(struct code code, bool is_linux, address_list *found)
{
    const uint8_t *end = code.bytes + code.size;
    for (const uint8_t *at = code.bytes; (at = memmem(at, (size_t)(end - at), "\x0f\x05", 2));
         at++) {
        size_t offset = (size_t)(at - code.bytes);
        struct run_up run_up = run_up_to(code, offset);
        if (run_up.is_in_step &&
            (is_linux && run_up.has_number ? takes_path(run_up.number) : run_up.is_code))
            VEC_PUSH(*found, code.address + offset);
    }
}
