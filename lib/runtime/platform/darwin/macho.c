#include "runtime/platform/darwin/macho.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/platform/common/host_text.h"
#include "runtime/platform/darwin/macho_format.h"

/* ---- Load commands ---- */

/* The next command of this TYPE after PREVIOUS, which is NULL at first. */
static const void *next_command(const struct macho_header *header, const void *previous,
                                uint32_t type)
{
    const char *end = (const char *)(header + 1) + header->commands_size;
    const struct macho_command *command = previous;
    const char *at = command ? (const char *)command + command->size : (const char *)(header + 1);

    for (; at < end; at += command->size) {
        command = (const void *)at;
        if (command->type == type)
            return command;
    }
    return NULL;
}

static const struct macho_segment *next_segment(const void *image, const void *previous)
{
    return next_command(image, previous, MACHO_SEGMENT);
}

static bool is_named(const char field[MACHO_NAME_SIZE], const char *name)
{
    return strncmp(field, name, MACHO_NAME_SIZE) == 0;
}

static const struct macho_segment *find_segment(const void *image, const char *name)
{
    const struct macho_segment *segment = next_segment(image, NULL);

    while (segment && !is_named(segment->name, name))
        segment = next_segment(image, segment);
    return segment;
}

static uintptr_t slide_of(const void *image)
{
    const struct macho_segment *text = find_segment(image, "__TEXT");

    return text ? (uintptr_t)image - (uintptr_t)text->address : 0;
}

/* An empty text if there is no such section. */
static struct host_text find_section(const void *image, const char *segment_name, const char *name)
{
    const struct macho_segment *segment = find_segment(image, segment_name);

    for (uint32_t i = 0; segment && i < segment->section_count; i++) {
        const struct macho_section *section = (const struct macho_section *)(segment + 1) + i;
        if (is_named(section->name, name))
            return (struct host_text){(const char *)(slide_of(image) + (uintptr_t)section->address),
                                      (size_t)section->size};
    }
    return (struct host_text){NULL, 0};
}

bool macho_is_shared(const void *image)
{
    return ((const struct macho_header *)image)->flags & MACHO_IN_SHARED_CACHE;
}

void macho_describe(const void *image, struct record_module *module)
{
    const struct macho_command *uuid = next_command(image, NULL, MACHO_UUID);

    *module = (struct record_module){
        .head.flags = MODULE_MACH_O, .start = (uintptr_t)image, .bias = slide_of(image)};
    for (const struct macho_segment *segment = next_segment(image, NULL); segment;
         segment = next_segment(image, segment)) {
        uint64_t end = module->bias + segment->address + segment->size;

        /* In the shared cache, other libraries lie between an image's code and its data. */
        if (end > module->end && (!macho_is_shared(image) || is_named(segment->name, "__TEXT")))
            module->end = end;
    }
    if (uuid) {
        module->build_id_size = MACHO_UUID_SIZE;
        memcpy(module->build_id, uuid + 1, MACHO_UUID_SIZE);
    }
}

/* ---- Symbols ---- */

struct symbols {
    const struct macho_symbol *entries;
    size_t count;
    const char *names;
    uintptr_t slide;
    uintptr_t file_start; /* what the offsets of the tables count from */
};

static struct symbols read_symbols(const void *image)
{
    const struct macho_symbol_table *table = next_command(image, NULL, MACHO_SYMBOL_TABLE);
    const struct macho_segment *tables = find_segment(image, "__LINKEDIT");
    uintptr_t slide = slide_of(image);

    if (!table || !tables)
        return (struct symbols){.slide = slide};
    uintptr_t file_start = slide + (uintptr_t)(tables->address - tables->file_offset);
    return (struct symbols){(const struct macho_symbol *)(file_start + table->symbols_offset),
                            table->symbol_count, (const char *)(file_start + table->names_offset),
                            slide, file_start};
}

/* 0 for a debugger's entry or an import. */
static uintptr_t address_of(const struct symbols *symbols, size_t index)
{
    const struct macho_symbol *symbol = &symbols->entries[index];
    int kind = symbol->type & ~(MACHO_SYMBOL_EXTERNAL | MACHO_SYMBOL_PRIVATE);

    return kind == MACHO_SYMBOL_IN_SECTION ? symbols->slide + (uintptr_t)symbol->address : 0;
}

static const char *name_of(const struct symbols *symbols, size_t index)
{
    const char *name = symbols->names + symbols->entries[index].name;

    return name + (*name == '_');
}

static bool is_external(const struct symbols *symbols, size_t index)
{
    return symbols->entries[index].type & MACHO_SYMBOL_EXTERNAL;
}

static bool is_stripped(const struct symbols *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        if (address_of(symbols, i) && !is_external(symbols, i))
            return false;
    return true;
}

/* 0 for the last symbol, which nothing bounds. */
static size_t distance_to_next(const struct symbols *symbols, uintptr_t address)
{
    size_t least = 0;

    for (size_t i = 0; i < symbols->count; i++) {
        uintptr_t other = address_of(symbols, i);
        if (other > address && (!least || other - address < least))
            least = other - address;
    }
    return least;
}

void *macho_find_symbol(const void *image, const char *name, size_t *size)
{
    struct symbols symbols = read_symbols(image);

    for (size_t i = 0; i < symbols.count; i++) {
        uintptr_t address = address_of(&symbols, i);
        if (!address || !is_external(&symbols, i) || strcmp(name_of(&symbols, i), name) != 0)
            continue;
        if (size)
            *size = distance_to_next(&symbols, address);
        return (void *)address;
    }
    return NULL;
}

/* ---- Imports ---- */

static bool holds_imports(const struct macho_section *section)
{
    uint32_t type = section->flags & MACHO_SECTION_TYPE_BITS;

    return type == MACHO_SECTION_IMPORTS || type == MACHO_SECTION_LAZY_IMPORTS;
}

static platform_function *find_slot(const struct symbols *symbols, const uint32_t *imports,
                                    const struct macho_section *section, const char *name)
{
    platform_function *slots = (void *)(symbols->slide + (uintptr_t)section->address);

    for (size_t i = 0; holds_imports(section) && i < section->size / sizeof *slots; i++) {
        uint32_t index = imports[section->first_import + i];
        if (index < symbols->count && slots[i] && strcmp(name_of(symbols, index), name) == 0)
            return &slots[i];
    }
    return NULL;
}

bool macho_redirect_import(const void *image, const char *name, platform_function replacement)
{
    const struct macho_linking_tables *tables = next_command(image, NULL, MACHO_LINKING_TABLES);
    struct symbols symbols = read_symbols(image);
    bool done = false;

    for (const struct macho_segment *segment = next_segment(image, NULL);
         tables && symbols.count && segment; segment = next_segment(image, segment)) {
        const uint32_t *imports = (const void *)(symbols.file_start + tables->imports_offset);
        const struct macho_section *sections = (const void *)(segment + 1);
        void *start = (void *)(symbols.slide + (uintptr_t)segment->address);
        bool is_sealed = segment->flags & MACHO_SEGMENT_READ_ONLY;

        for (uint32_t i = 0; i < segment->section_count; i++) {
            platform_function *slot = find_slot(&symbols, imports, &sections[i], name);
            if (!slot || (is_sealed && mprotect(start, segment->size, PROT_READ | PROT_WRITE) != 0))
                continue;
            atomic_store((_Atomic platform_function *)slot, replacement);
            if (is_sealed)
                mprotect(start, segment->size, PROT_READ);
            done = true;
        }
    }
    return done;
}

/* ---- The program ---- */

unsigned macho_host_flags(const void *image)
{
    struct symbols symbols = read_symbols(image);
    struct host_text constants = find_section(image, "__TEXT", "__const");
    unsigned flags = is_stripped(&symbols) ? HOST_STRIPPED : 0;

    if (find_section(image, "__DATA", "__go_buildinfo").size)
        return flags | HOST_GO;
    if (!host_text_shows_rust(constants) &&
        !host_text_shows_rust(find_section(image, "__TEXT", "__cstring")))
        return flags;
    return flags | HOST_RUST | (host_text_shows_libtest(constants) ? HOST_LIBTEST : 0);
}

/* For arm64, LLVM joins small statics that are used together under one symbol of its own. */
static bool is_merged(const char *name)
{
    static const char merged[] = "_MergedGlobals";

    return strncmp(name, merged, sizeof merged - 1) == 0;
}

static bool is_of_rusts_std(const char *name)
{
    const char *crate = strncmp(name, "_R", 2) == 0 ? strstr(name, "Cs") : NULL;

    crate = crate ? strchr(crate, '_') : NULL;
    return crate ? strncmp(crate, "_3std", 5) == 0 : strncmp(name, "_ZN3std", 7) == 0;
}

/*
 * Where the statics of Rust's std, which is linked after its users, begin in SECTION. Link-time
 * optimisation mixes them with the user's, and leaves none of them visible to another object.
 */
static uintptr_t start_of_std(const struct symbols *symbols, const struct macho_segment *data,
                              struct host_text section)
{
    uintptr_t start = UINTPTR_MAX;
    bool is_apart = false;

    for (size_t i = 0; i < symbols->count; i++) {
        uintptr_t address = address_of(symbols, i);
        if (address - symbols->slide - data->address >= data->size ||
            !is_of_rusts_std(name_of(symbols, i)))
            continue;
        is_apart |= symbols->entries[i].type & (MACHO_SYMBOL_EXTERNAL | MACHO_SYMBOL_PRIVATE);
        if (address - (uintptr_t)section.bytes < section.size && address < start)
            start = address;
    }
    return is_apart ? start : UINTPTR_MAX;
}

/* Mach-O gives no sizes, so one bit for each byte of the section marks where its symbols start. */
static void visit_section(const struct symbols *symbols, struct host_text section,
                          uintptr_t std_start, void (*visit)(const struct static_object *, void *),
                          void *context)
{
    size_t word_count = section.size / 64 + 1;
    uint64_t *starts = platform_map(word_count * sizeof *starts);

    if (!starts)
        return;
    for (size_t i = 0; i < symbols->count; i++) {
        size_t offset = address_of(symbols, i) - (uintptr_t)section.bytes;
        if (offset < section.size)
            starts[offset / 64] |= UINT64_C(1) << offset % 64;
    }
    starts[section.size / 64] |= UINT64_C(1) << section.size % 64;

    for (size_t i = 0; i < symbols->count; i++) {
        uintptr_t address = address_of(symbols, i);
        size_t offset = address - (uintptr_t)section.bytes;
        if (offset >= section.size)
            continue;
        size_t word = offset / 64;
        uint64_t later = starts[word] & (~UINT64_C(1) << offset % 64);
        while (!later)
            later = starts[++word];
        size_t end = word * 64 + (size_t)__builtin_ctzll(later);
        const char *name = name_of(symbols, i);
        /* std's hold a count of threads, which would pass for a lock's count of readers. */
        if (!is_merged(name) || address < std_start)
            visit(&(struct static_object){is_merged(name) ? "" : name, address, end - offset},
                  context);
    }
    platform_unmap(starts, word_count * sizeof *starts);
}

void macho_each_static(const void *image, void (*visit)(const struct static_object *, void *),
                       void *context)
{
    static const char names[][MACHO_NAME_SIZE] = {"__data", "__bss", "__common"};
    struct symbols symbols = read_symbols(image);
    bool stripped = is_stripped(&symbols);

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct host_text section = find_section(image, "__DATA", names[i]);
        if (section.size && stripped)
            visit(&(struct static_object){"", (uintptr_t)section.bytes, section.size}, context);
        else if (section.size)
            visit_section(&symbols, section,
                          start_of_std(&symbols, find_segment(image, "__DATA"), section), visit,
                          context);
    }
}
