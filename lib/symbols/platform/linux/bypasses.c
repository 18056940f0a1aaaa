#include "bypasses.h"

#include <gelf.h>
#include <string.h>

enum {
    MOST_FOUND = 64,
    DISPLACEMENT_BYTES = 4,
    LONGEST_SET_UP = 48 /* bytes between loading a system call's number and making it */
};

/* x86-64's calls that take a path: open, stat, lstat, access, getcwd, rename, mkdir, creat, unlink,
 * and their successors. */
static const uint32_t path_calls[] = {2,   4,   6,   21,  79,  82,  83,  85,  87,  257,
                                      258, 262, 263, 264, 267, 269, 316, 332, 437, 439};

struct code {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

static bool next_code(Elf *elf, Elf_Scn **section, struct code *code)
{
    GElf_Shdr header;
    while ((*section = elf_nextscn(elf, *section))) {
        bool is_code = gelf_getshdr(*section, &header) && header.sh_flags & SHF_EXECINSTR;
        Elf_Data *data = is_code ? elf_rawdata(*section, NULL) : NULL;
        if (data && data->d_buf && data->d_size > DISPLACEMENT_BYTES) {
            *code = (struct code){data->d_buf, data->d_size, header.sh_addr};
            return true;
        }
    }
    return false;
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A load relative to the next instruction. The third byte of the distance stays the same over 64
 * KiB of code, so memchr can do the search. */
static void find_loads(struct code code, uint64_t target, address_list *found)
{
    for (size_t at = 1, end = code.size - DISPLACEMENT_BYTES; at <= end;) {
        uint32_t distance = (uint32_t)(target - (code.address + at + DISPLACEMENT_BYTES));
        size_t span = (distance & UINT16_MAX) + 1;
        span = span < end - at + 1 ? span : end - at + 1;
        const uint8_t *third = memchr(code.bytes + at + 2, (int)(distance >> 16 & 0xff), span);
        size_t skipped = third ? (size_t)(third - (code.bytes + at + 2)) : span - 1;
        at += skipped;
        bool is_relative = (code.bytes[at - 1] & 0xc7) == 5;
        if (is_relative && word_at(code.bytes + at) == distance - skipped &&
            found->count < MOST_FOUND)
            VEC_PUSH(*found, code.address + at);
        at++;
    }
}

static bool loads_path_call(const uint8_t *from, const uint8_t *to)
{
    enum {
        MOVE_TO_EAX = 0xb8
    };
    for (; from + DISPLACEMENT_BYTES < to; from++) {
        for (size_t i = 0; *from == MOVE_TO_EAX && i < COUNT_OF(path_calls); i++) {
            if (word_at(from + 1) == path_calls[i])
                return true;
        }
    }
    return false;
}

static void find_system_calls(struct code code, address_list *found)
{
    const uint8_t *end = code.bytes + code.size;
    for (const uint8_t *at = code.bytes;
         found->count < MOST_FOUND && (at = memmem(at, (size_t)(end - at), "\x0f\x05", 2)); at++) {
        size_t offset = (size_t)(at - code.bytes);
        if (loads_path_call(offset < LONGEST_SET_UP ? code.bytes : at - LONGEST_SET_UP, at))
            VEC_PUSH(*found, code.address + offset);
    }
}

/* Where the loader puts environ, or its address, for this file; 0 if it does not name it. */
static uint64_t place_of_environ(Elf *elf)
{
    GElf_Shdr header, symbols_header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        if (!symbols || !gelf_getshdr(symbols, &symbols_header))
            continue;
        Elf_Data *table = elf_getdata(section, NULL), *names = elf_getdata(symbols, NULL);
        GElf_Rela relocation;
        GElf_Sym symbol;
        for (int i = 0; gelf_getrela(table, i, &relocation); i++) {
            int index = (int)GELF_R_SYM(relocation.r_info);
            const char *name = index && gelf_getsym(names, index, &symbol)
                                   ? elf_strptr(elf, symbols_header.sh_link, symbol.st_name)
                                   : NULL;
            if (name && strcmp(name + strspn(name, "_"), "environ") == 0)
                return relocation.r_offset;
        }
    }
    return 0;
}

void bypasses_find(Elf *elf, enum bypass kind, address_list *found)
{
    GElf_Ehdr header;
    uint64_t target = kind == BYPASS_ENVIRON ? place_of_environ(elf) : 0;
    if (!gelf_getehdr(elf, &header) || (kind == BYPASS_ENVIRON && !target))
        return;
    if (header.e_machine != EM_X86_64) {
        if (target)
            VEC_PUSH(*found, 0);
        return;
    }
    struct code code;
    for (Elf_Scn *section = NULL; next_code(elf, &section, &code);) {
        if (target)
            find_loads(code, target, found);
        else
            find_system_calls(code, found);
    }
}
