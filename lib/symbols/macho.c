#include "symbols/macho.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAGIC_64 UINT32_C(0xfeedfacf)
#define MAGIC_UNIVERSAL UINT32_C(0xcafebabe)
#define SECTION_HAS_CODE UINT32_C(0x80000400)

enum {
    HEADER_BYTES = 32,
    SLICE_ENTRY_BYTES = 20,
    SEGMENT_BYTES = 72,
    SECTION_BYTES = 80,
    SYMBOL_BYTES = 16,
    UUID_BYTES = 16,
    MAX_SECTIONS = 255,
    MAX_SLICES = 32,
    COMMAND_SYMTAB = 0x02,
    COMMAND_DYSYMTAB = 0x0b,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_UUID = 0x1b,
    SYMBOL_KIND_MASK = 0xee, /* with the bits that mark a debug map entry */
    SYMBOL_IN_SECTION = 0x0e,
    SYMBOL_EXTERNAL = 0x01,
    SECTION_OF_POINTERS = 6,
    SECTION_OF_LAZY_POINTERS = 7,
    SECTION_OF_STUBS = 8,
    CPU_TYPE_X86_64 = 0x01000007,
    CPU_TYPE_ARM_64 = 0x0100000c,
    CPU_SUBTYPE_ARM_64E = 2,
};

struct bytes {
    unsigned char *start;
    size_t size;
};

struct macho {
    struct bytes file;
    struct bytes slice;
};

struct section {
    struct bytes header;
    uint64_t end;
    bool has_code;
};

struct commands {
    struct bytes uuid;
    struct bytes symbols;
    struct bytes names;
    struct bytes imports; /* for each stub and each pointer, the index of its symbol */
    size_t section_count;
    struct section sections[MAX_SECTIONS];
};

struct symbol {
    uint64_t address;
    char *name;
    const struct section *section;
    bool is_external;
};

/* Empty unless it lies wholly within WHOLE. */
static struct bytes part(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (!whole.start || offset > whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.start + offset, (size_t)size};
}

/* Little-endian; 0 beyond the end. */
static uint64_t number(struct bytes bytes, uint64_t offset, size_t size)
{
    struct bytes field = part(bytes, offset, size);
    uint64_t value = 0;
    for (size_t i = field.size; i > 0; i--)
        value = value << 8 | field.start[i - 1];
    return value;
}

static uint32_t big_endian_number(struct bytes bytes, uint64_t offset)
{
    return __builtin_bswap32((uint32_t)number(bytes, offset, 4));
}

static void read_sections(struct bytes segment, struct commands *commands)
{
    for (size_t at = SEGMENT_BYTES;
         at + SECTION_BYTES <= segment.size && commands->section_count < MAX_SECTIONS;
         at += SECTION_BYTES)
        commands->sections[commands->section_count++] =
            (struct section){part(segment, at, SECTION_BYTES),
                             number(segment, at + 32, 8) + number(segment, at + 40, 8),
                             (number(segment, at + 64, 4) & SECTION_HAS_CODE) != 0};
}

static bool read_commands(struct bytes slice, struct commands *commands)
{
    *commands = (struct commands){0};
    if (number(slice, 0, 4) != MAGIC_64)
        return false;
    struct bytes all = part(slice, HEADER_BYTES, number(slice, 20, 4));
    for (size_t at = 0; at < all.size;) {
        struct bytes command = part(all, at, number(all, at + 4, 4));
        if (command.size < 8)
            return false;
        uint64_t kind = number(command, 0, 4);
        if (kind == COMMAND_UUID) {
            commands->uuid = part(command, 8, UUID_BYTES);
        } else if (kind == COMMAND_SEGMENT_64) {
            read_sections(command, commands);
        } else if (kind == COMMAND_SYMTAB) {
            commands->symbols =
                part(slice, number(command, 8, 4), number(command, 12, 4) * SYMBOL_BYTES);
            commands->names = part(slice, number(command, 16, 4), number(command, 20, 4));
        } else if (kind == COMMAND_DYSYMTAB) {
            commands->imports = part(slice, number(command, 56, 4), number(command, 60, 4) * 4);
        }
        at += command.size;
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    return COMPARE(((const struct symbol *)left)->address, ((const struct symbol *)right)->address);
}

/* NULL for the assembler's own labels, which lack the underscore. */
static char *symbol_name(struct bytes names, uint64_t offset)
{
    if (offset >= names.size || names.start[offset] != '_' ||
        !memchr(names.start + offset, '\0', names.size - (size_t)offset))
        return NULL;
    return (char *)names.start + offset + 1;
}

/* Mach-O gives no sizes: a symbol reaches to the next one, or to the end of its section. */
static void read_symbols(const struct commands *commands, struct symbol_table *table)
{
    VEC(struct symbol) all = {0};
    for (size_t at = 0; at < commands->symbols.size; at += SYMBOL_BYTES) {
        struct bytes entry = part(commands->symbols, at, SYMBOL_BYTES);
        uint64_t kind = number(entry, 4, 1), section = number(entry, 5, 1);
        char *name = symbol_name(commands->names, number(entry, 0, 4));
        if ((kind & SYMBOL_KIND_MASK) == SYMBOL_IN_SECTION && name && section &&
            section <= commands->section_count && strcmp(name, "_mh_execute_header") != 0)
            VEC_PUSH(all,
                     (struct symbol){number(entry, 8, 8), name, &commands->sections[section - 1],
                                     kind & SYMBOL_EXTERNAL});
    }
    VEC_SORT(all, by_address);

    uint64_t next = UINT64_MAX;
    for (size_t i = all.count; i-- > 0;) {
        const struct symbol *symbol = &all.items[i];
        if (i + 1 < all.count && symbol[1].address > symbol->address)
            next = symbol[1].address;
        ranges_add(symbol->section->has_code ? &table->functions : &table->statics, symbol->address,
                   next < symbol->section->end ? next : symbol->section->end, symbol->is_external,
                   symbol->name);
    }
    VEC_FREE(all);
}

static size_t list_slices(struct bytes file, struct bytes slices[MAX_SLICES])
{
    if (big_endian_number(file, 0) != MAGIC_UNIVERSAL) {
        slices[0] = file;
        return 1;
    }
    size_t count = 0;
    for (; count < big_endian_number(file, 4) && count < MAX_SLICES; count++) {
        size_t entry = 8 + count * SLICE_ENTRY_BYTES;
        slices[count] =
            part(file, big_endian_number(file, entry + 8), big_endian_number(file, entry + 12));
    }
    return count;
}

struct macho *macho_open(const struct module_identity *module, struct symbol_table *table,
                         struct error *error)
{
    struct stat status;
    int fd = regular_file_open(module->path, &status, error);
    if (fd < 0)
        return NULL;
    void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    error_set(error, "is not a Mach-O file");
    if (start == MAP_FAILED)
        return NULL;

    struct macho *macho = must_allocate(1, sizeof *macho);
    macho->file = (struct bytes){start, (size_t)status.st_size};
    struct bytes slices[MAX_SLICES];
    size_t count = list_slices(macho->file, slices);
    for (size_t i = 0; i < count; i++) {
        /* dyld loads nothing without a UUID, so size and time are never needed. */
        struct commands commands;
        if (read_commands(slices[i], &commands) &&
            module_matches(module, commands.uuid.start, commands.uuid.size, 0, 0, error)) {
            macho->slice = slices[i];
            read_symbols(&commands, table);
            return macho;
        }
    }
    macho_close(macho);
    return NULL;
}

void macho_close(struct macho *macho)
{
    if (macho)
        munmap(macho->file.start, macho->file.size);
    free(macho);
}

/* Libraries reach it through a function. */
static bool leads_to_environ(const struct commands *commands, uint64_t symbol)
{
    const char *name =
        symbol_name(commands->names, number(commands->symbols, symbol * SYMBOL_BYTES, 4));
    return name && (strcmp(name, "environ") == 0 || strcmp(name, "_NSGetEnviron") == 0);
}

static void find_imports(const struct commands *commands, struct bytes section, uint64_t step,
                         address_list *places)
{
    uint64_t first = number(section, 68, 4);
    for (uint64_t i = 0;
         step && i < number(section, 40, 8) / step && first + i < commands->imports.size / 4; i++) {
        if (leads_to_environ(commands, number(commands->imports, (first + i) * 4, 4)))
            VEC_PUSH(*places, number(section, 32, 8) + i * step);
    }
}

void macho_code(const struct macho *macho, struct machine_code *code)
{
    struct commands commands;
    uint64_t cpu = number(macho->slice, 4, 4);
    code->cpu = cpu == CPU_TYPE_ARM_64   ? CPU_AARCH64
                : cpu == CPU_TYPE_X86_64 ? CPU_X86_64
                                         : CPU_UNKNOWN;
    read_commands(macho->slice, &commands);
    for (size_t i = 0; i < commands.section_count; i++) {
        struct bytes section = commands.sections[i].header;
        struct bytes text = part(macho->slice, number(section, 48, 4), number(section, 40, 8));
        uint64_t type = number(section, 64, 1);
        if (type == SECTION_OF_STUBS)
            find_imports(&commands, section, number(section, 72, 4), &code->ways_to_environ);
        else if (type == SECTION_OF_POINTERS || type == SECTION_OF_LAZY_POINTERS)
            find_imports(&commands, section, sizeof(uint64_t), &code->ways_to_environ);
        else if (commands.sections[i].has_code && text.size)
            VEC_PUSH(code->sections, (struct code){text.start, text.size, number(section, 32, 8)});
    }
    for (size_t i = 0; i < commands.symbols.size / SYMBOL_BYTES; i++) {
        bool is_import = !(number(commands.symbols, i * SYMBOL_BYTES + 4, 1) & SYMBOL_KIND_MASK);
        code->names_environ |= is_import && leads_to_environ(&commands, i);
    }
}

const char *macho_architecture(const struct macho *macho)
{
    if (number(macho->slice, 4, 4) != CPU_TYPE_ARM_64)
        return "x86_64";
    return number(macho->slice, 8, 1) == CPU_SUBTYPE_ARM_64E ? "arm64e" : "arm64";
}

bool macho_image_matches(const void *header, const struct module_identity *module)
{
    struct bytes image = {(unsigned char *)(uintptr_t)header, HEADER_BYTES};
    image.size += (size_t)number(image, 20, 4);
    struct commands commands;
    struct error ignored;
    return read_commands(image, &commands) &&
           module_matches(module, commands.uuid.start, commands.uuid.size, 0, 0, &ignored);
}
