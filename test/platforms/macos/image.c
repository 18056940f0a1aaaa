#include "image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define COMMAND_DYLD_INFO UINT32_C(0x80000022)
#define COMMAND_MAIN UINT32_C(0x80000028)

enum {
    MOST_COMMAND_BYTES = 16384,
    POINTER = sizeof(void *)
};

struct file_range {
    uint32_t offset;
    uint32_t size;
};

struct dyld_info {
    struct macho_command command;
    struct file_range rebases, binds, weak_binds, lazy_binds;
};

struct entry_point {
    struct macho_command command;
    uint64_t offset;
};

/* The command of TYPE that has INDEX others of that type before it, or NULL. */
static const void *command_of(const struct macho_header *header, uint32_t type, unsigned index)
{
    const struct macho_command *command = (const void *)(header + 1);
    for (uint32_t i = 0; i < header->command_count; i++) {
        if (command->type == type && index-- == 0)
            return command;
        command = (const void *)((const char *)command + command->size);
    }
    return NULL;
}

#define EACH_SEGMENT(segment, header)                                                              \
    for (unsigned index = 0; ((segment) = command_of(header, MACHO_SEGMENT, index)); index++)

/* Mach-O's protection bits are Linux's. */
static void map_segment(const struct image *image, const struct macho_segment *segment, int fd)
{
    void *start = (void *)(image->slide + segment->address);
    if (mprotect(start, segment->size, (int)segment->protection) != 0 ||
        (segment->file_size &&
         mmap(start, segment->file_size, (int)segment->protection, MAP_PRIVATE | MAP_FIXED, fd,
              (off_t)segment->file_offset) != start))
        loader_fail("cannot map %.16s of %s", segment->name, image->path);
}

struct image image_map(const char *path)
{
    uint64_t head[MOST_COMMAND_BYTES / sizeof(uint64_t)];
    const struct macho_header *header = (const void *)head;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof head) != sizeof head || header->magic != MACHO_MAGIC ||
        header->cpu != MACHO_CPU_ARM64)
        loader_fail("%s is not an arm64 Mach-O file", path);

    const struct macho_segment *segment;
    uint64_t low = UINT64_MAX, high = 0;
    EACH_SEGMENT (segment, header) {
        if (segment->protection && segment->address < low)
            low = segment->address;
        high = segment->address + segment->size;
    }
    void *start = mmap(NULL, high - low, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct image image = {path, start, (uintptr_t)start - low, (uintptr_t)start + high - low};
    EACH_SEGMENT (segment, header) {
        if (segment->protection)
            map_segment(&image, segment, fd);
    }
    close(fd);
    return image;
}

struct span image_section(const struct image *image, const char *name)
{
    const struct macho_segment *segment;
    EACH_SEGMENT (segment, image->header) {
        const struct macho_section *section = (const void *)(segment + 1);
        for (uint32_t i = 0; i < segment->section_count; i++, section++) {
            if (strncmp(section->name, name, MACHO_NAME_SIZE) == 0)
                return (struct span){(char *)(image->slide + section->address), section->size};
        }
    }
    return (struct span){NULL, 0};
}

void *image_entry(const struct image *image)
{
    const struct entry_point *entry = command_of(image->header, COMMAND_MAIN, 0);
    if (!entry)
        loader_fail("%s is not a program", image->path);
    return (char *)image->header + entry->offset;
}

/* ---- The opcodes of <mach-o/loader.h>: an operation in the high half of a byte ---- */

enum rebase_operation {
    REBASE_DONE,
    REBASE_SET_TYPE,
    REBASE_SET_PLACE,
    REBASE_ADD,
    REBASE_ADD_POINTERS,
    REBASE_DO_FEW,
    REBASE_DO_MANY,
    REBASE_DO_AND_ADD,
    REBASE_DO_MANY_APART
};

enum bind_operation {
    BIND_DONE,
    BIND_SET_LIBRARY,
    BIND_SET_FAR_LIBRARY,
    BIND_SET_SPECIAL_LIBRARY,
    BIND_SET_NAME,
    BIND_SET_TYPE,
    BIND_SET_ADDEND,
    BIND_SET_PLACE,
    BIND_ADD,
    BIND_DO,
    BIND_DO_AND_ADD,
    BIND_DO_AND_ADD_POINTERS,
    BIND_DO_MANY_APART
};

struct opcodes {
    const struct image *image;
    const unsigned char *next, *end;
    uintptr_t place;
    void *target; /* of a bind; NULL in a rebase */
};

static struct opcodes opcodes_in(const struct image *image, struct file_range range)
{
    const struct macho_segment *segment, *last = NULL;
    EACH_SEGMENT (segment, image->header)
        last = segment;
    if (!last)
        loader_fail("%s has no segment", image->path);
    const unsigned char *start =
        (const unsigned char *)(image->slide + last->address + range.offset - last->file_offset);
    return (struct opcodes){image, start, start + range.size, 0, NULL};
}

static uint64_t number(struct opcodes *opcodes)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        value |= (uint64_t)(*opcodes->next & 0x7f) << shift;
        if (!(*opcodes->next++ & 0x80))
            return value;
    }
}

static void set_place(struct opcodes *opcodes, unsigned segment_index)
{
    const struct macho_segment *segment =
        command_of(opcodes->image->header, MACHO_SEGMENT, segment_index);
    opcodes->place = opcodes->image->slide + segment->address + number(opcodes);
}

static void fix(struct opcodes *opcodes, uint64_t count, uint64_t gap)
{
    if (!opcodes->place)
        loader_fail("%s has a fixup with no place", opcodes->image->path);
    for (; count; count--, opcodes->place += POINTER + gap) {
        uintptr_t *slot = (uintptr_t *)opcodes->place;
        *slot = opcodes->target ? (uintptr_t)opcodes->target : *slot + opcodes->image->slide;
    }
}

static void fix_many_apart(struct opcodes *opcodes)
{
    uint64_t count = number(opcodes);
    fix(opcodes, count, number(opcodes));
}

static void rebase(struct opcodes opcodes)
{
    while (opcodes.next < opcodes.end) {
        unsigned operation = *opcodes.next >> 4, small = *opcodes.next & 15;
        opcodes.next++;
        if (operation == REBASE_SET_PLACE)
            set_place(&opcodes, small);
        else if (operation == REBASE_ADD)
            opcodes.place += number(&opcodes);
        else if (operation == REBASE_ADD_POINTERS)
            opcodes.place += (uintptr_t)small * POINTER;
        else if (operation == REBASE_DO_FEW)
            fix(&opcodes, small, 0);
        else if (operation == REBASE_DO_MANY)
            fix(&opcodes, number(&opcodes), 0);
        else if (operation == REBASE_DO_AND_ADD)
            fix(&opcodes, 1, number(&opcodes));
        else if (operation == REBASE_DO_MANY_APART)
            fix_many_apart(&opcodes);
    }
}

/* There is one library to import from, so its number is ignored. */
static void bind(struct opcodes opcodes, void *(*resolve)(const char *))
{
    while (opcodes.next < opcodes.end) {
        unsigned operation = *opcodes.next >> 4, small = *opcodes.next & 15;
        opcodes.next++;
        if (operation == BIND_SET_NAME) {
            const char *name = (const char *)opcodes.next;
            opcodes.target = resolve(name + (*name == '_'));
            opcodes.next += strlen(name) + 1;
        } else if (operation == BIND_SET_FAR_LIBRARY || operation == BIND_SET_ADDEND) {
            if (number(&opcodes))
                loader_fail("%s has a bind that is not supported", opcodes.image->path);
        } else if (operation == BIND_SET_PLACE) {
            set_place(&opcodes, small);
        } else if (operation == BIND_ADD) {
            opcodes.place += number(&opcodes);
        } else if (operation == BIND_DO) {
            fix(&opcodes, 1, 0);
        } else if (operation == BIND_DO_AND_ADD) {
            fix(&opcodes, 1, number(&opcodes));
        } else if (operation == BIND_DO_AND_ADD_POINTERS) {
            fix(&opcodes, 1, (uint64_t)small * POINTER);
        } else if (operation == BIND_DO_MANY_APART) {
            fix_many_apart(&opcodes);
        }
    }
}

void image_link(const struct image *image, void *(*resolve)(const char *name))
{
    const struct dyld_info *info = command_of(image->header, COMMAND_DYLD_INFO, 0);
    if (!info)
        loader_fail("%s has chained fixups, which are not supported", image->path);
    rebase(opcodes_in(image, info->rebases));
    bind(opcodes_in(image, info->binds), resolve);
    bind(opcodes_in(image, info->lazy_binds), resolve);

    const struct macho_segment *segment;
    EACH_SEGMENT (segment, image->header) {
        if (segment->flags & MACHO_SEGMENT_READ_ONLY)
            mprotect((void *)(image->slide + segment->address), segment->size, PROT_READ);
    }
}
