#include "runtime/platform/linux/objects/executable.h"

#include <string.h>

#include "runtime/platform/common/host_text.h"
#include "runtime/platform/linux/futex_users.h"
#include "runtime/platform/linux/objects/modules.h"
#include "runtime/platform/platform.h"

struct executable {
    struct loaded_module loaded;
    struct host_text file;
    const elf_section *sections;
    size_t section_count; /* 0 if the file cannot be read */
    struct host_text section_names;
};

static struct host_text part_of(struct host_text whole, uint64_t offset, uint64_t size)
{
    if (!whole.bytes || offset > whole.size || size > whole.size - offset)
        return (struct host_text){NULL, 0};
    return (struct host_text){whole.bytes + offset, (size_t)size};
}

static struct host_text contents(const struct executable *executable, const elf_section *section)
{
    if (!section || section->sh_type == SHT_NOBITS)
        return (struct host_text){NULL, 0};
    return part_of(executable->file, section->sh_offset, section->sh_size);
}

static struct host_text string_table(const struct executable *executable, size_t index)
{
    struct host_text none = {NULL, 0};

    if (index >= executable->section_count)
        return none;
    struct host_text table = contents(executable, &executable->sections[index]);
    return table.size && table.bytes[table.size - 1] == '\0' ? table : none;
}

static const char *string_at(struct host_text table, size_t offset)
{
    return offset < table.size ? table.bytes + offset : "";
}

/* Mapped once and kept, because the symbols' names are handed out. */
static struct host_text map_own_file(void)
{
    static const char *_Atomic known_bytes;
    static _Atomic size_t known_size;
    const char *bytes = atomic_load(&known_bytes);
    size_t size = 0;

    if (bytes)
        return (struct host_text){bytes, atomic_load(&known_size)};
    bytes = platform_map_file(modules_main_file(), &size);
    if (!bytes)
        return (struct host_text){NULL, 0};
    atomic_store(&known_size, size);
    atomic_store(&known_bytes, bytes);
    return (struct host_text){bytes, size};
}

static struct executable read_executable(void)
{
    struct executable executable = {.loaded = modules_main(), .file = map_own_file()};
    const elf_header *header = (const void *)part_of(executable.file, 0, sizeof *header).bytes;

    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return executable;

    /* Under an emulator or a packer, the file is not the program that runs. */
    size_t size = executable.loaded.segment_count * sizeof(elf_segment);
    struct host_text segments = part_of(executable.file, header->e_phoff, size);
    if (!segments.bytes || memcmp(segments.bytes, executable.loaded.segments, size) != 0)
        return executable;

    struct host_text sections =
        part_of(executable.file, header->e_shoff, header->e_shnum * sizeof(elf_section));
    executable.sections = (const void *)sections.bytes;
    executable.section_count = sections.size / sizeof(elf_section);
    executable.section_names = string_table(&executable, header->e_shstrndx);
    return executable;
}

static const elf_section *find_section(const struct executable *executable, const char *name)
{
    for (size_t i = 0; i < executable->section_count; i++) {
        const char *own = string_at(executable->section_names, executable->sections[i].sh_name);
        /* Nearly all begin with a dot, and differ in the letter after it. */
        if (own[0] && own[1] == name[1] && strcmp(own, name) == 0)
            return &executable->sections[i];
    }
    return NULL;
}

const uint8_t *executable_section(const char *name, size_t *size)
{
    struct executable executable = read_executable();
    const elf_section *section = find_section(&executable, name);

    if (!section || !(section->sh_flags & SHF_ALLOC))
        return NULL;
    *size = section->sh_size;
    return (const uint8_t *)(executable.loaded.bias + section->sh_addr);
}

/* ---- What kind of program it is ---- */

static bool section_contains(const struct executable *executable, const char *section,
                             const char *part)
{
    return host_text_contains(contents(executable, find_section(executable, section)), part);
}

static bool constants_show(const struct executable *executable, bool (*shows)(struct host_text))
{
    const struct loaded_module *loaded = &executable->loaded;
    const elf_section *constants = find_section(executable, ".rodata");

    if (constants)
        return shows(contents(executable, constants));
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const elf_segment *segment = &loaded->segments[i];
        struct host_text text = {(const char *)(loaded->bias + segment->p_vaddr),
                                 segment->p_filesz};
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R && shows(text))
            return true;
    }
    return false;
}

static bool is_rust(const struct executable *executable)
{
    struct host_text imports = contents(executable, find_section(executable, ".dynstr"));
    if (section_contains(executable, ".comment", "rustc version") ||
        host_text_contains(imports, "libstd-"))
        return true;

    /* Large C programs are spared the search: Rust's std always imports these two. */
    if (executable->section_count &&
        !(host_text_contains(imports, "sigaltstack") && host_text_contains(imports, "_Unwind_")))
        return false;
    return constants_show(executable, host_text_shows_rust);
}

unsigned platform_language_flags(void)
{
    struct executable executable = read_executable();
    unsigned flags = find_section(&executable, ".symtab") ? 0 : HOST_STRIPPED;

    if (find_section(&executable, ".go.buildinfo") || find_section(&executable, ".gopclntab"))
        return flags | HOST_GO;
    return flags | (is_rust(&executable) ? HOST_RUST : futex_users_are_loaded() ? HOST_FUTEXES : 0);
}

unsigned platform_host_flags(void)
{
    /* Searching a program as large as cargo takes a millisecond. */
    static _Atomic unsigned rust_flags;
    if (atomic_load(&rust_flags))
        return atomic_load(&rust_flags);

    unsigned flags = platform_language_flags();
    if (!(flags & HOST_RUST))
        return flags;
    struct executable executable = read_executable();
    if (section_contains(&executable, ".dynstr", "libtest-") ||
        constants_show(&executable, host_text_shows_libtest))
        flags |= HOST_LIBTEST;
    else if (constants_show(&executable, host_text_shows_mimic))
        flags |= HOST_MIMIC;
    atomic_store(&rust_flags, flags);
    return flags;
}

bool platform_looks_at_environ(void)
{
    struct executable executable = read_executable();
    struct host_text imports = contents(&executable, find_section(&executable, ".dynstr"));
    bool names_it = false;
    for (size_t at = 0; at < imports.size;
         at += strnlen(imports.bytes + at, imports.size - at) + 1) {
        struct host_text name = {imports.bytes + at,
                                 strnlen(imports.bytes + at, imports.size - at)};
        if (host_text_contains(name, "execv") || host_text_contains(name, "execle") ||
            host_text_contains(name, "posix_spawn"))
            return false;
        /* A linker lets "environ" share the end of "__environ". */
        names_it |= name.size <= strlen("__environ") && host_text_contains(name, "environ");
    }
    return names_it;
}

/* ---- Statics ---- */

static bool stays_writable(const struct executable *executable, const elf_section *section)
{
    const elf_segment *sealed = modules_segment(&executable->loaded, PT_GNU_RELRO);

    return (section->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) == (SHF_ALLOC | SHF_WRITE) &&
           !(sealed && section->sh_addr - sealed->p_vaddr < sealed->p_memsz);
}

static void visit_symbols(const struct executable *executable, const elf_section *table,
                          void (*visit)(const struct static_object *, void *), void *context)
{
    struct host_text bytes = contents(executable, table);
    struct host_text names = string_table(executable, table->sh_link);
    const elf_symbol *symbols = (const void *)bytes.bytes;

    for (size_t i = 0; i < bytes.size / sizeof *symbols; i++) {
        const elf_symbol *symbol = &symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size == 0 ||
            symbol->st_shndx >= executable->section_count)
            continue;
        const elf_section *section = &executable->sections[symbol->st_shndx];
        uintptr_t offset = symbol->st_value - section->sh_addr;
        if (!stays_writable(executable, section) || offset > section->sh_size ||
            symbol->st_size > section->sh_size - offset)
            continue;
        visit(&(struct static_object){string_at(names, symbol->st_name),
                                      executable->loaded.bias + symbol->st_value, symbol->st_size},
              context);
    }
}

void platform_each_static(void (*visit)(const struct static_object *, void *), void *context)
{
    static const char data_sections[][sizeof ".data"] = {".data", ".bss"};
    struct executable executable = read_executable();
    const elf_section *symbols = find_section(&executable, ".symtab");

    if (symbols) {
        visit_symbols(&executable, symbols, visit, context);
        return;
    }
    for (size_t i = 0; i < sizeof data_sections / sizeof *data_sections; i++) {
        const elf_section *data = find_section(&executable, data_sections[i]);
        if (data && data->sh_size && stays_writable(&executable, data))
            visit(
                &(struct static_object){"", executable.loaded.bias + data->sh_addr, data->sh_size},
                context);
    }
}
