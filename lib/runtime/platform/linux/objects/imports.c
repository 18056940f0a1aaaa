/* Rewriting the slots through which one object calls libc, which no other object then pays for. */
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/platform/common/host_text.h"
#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/linux/objects/modules.h"
#include "runtime/platform/platform.h"

#if __SIZEOF_POINTER__ == 8
#define SYMBOL_OF(info) ELF64_R_SYM(info)
#define TYPE_OF(info) ELF64_R_TYPE(info)
#else
#define SYMBOL_OF(info) ELF32_R_SYM(info)
#define TYPE_OF(info) ELF32_R_TYPE(info)
#endif

#ifdef __aarch64__
#define PLAIN_ADDRESS R_AARCH64_ABS64
#else
#define PLAIN_ADDRESS R_X86_64_64 /* R_386_32 is the same number */
#endif

/* Each CPU that is supported has one form of relocation. */
#ifdef __i386__
typedef ElfW(Rel) elf_relocation;
enum {
    TAG_TABLE = DT_REL,
    TAG_TABLE_BYTES = DT_RELSZ,
    TAG_NAMELESS = DT_RELCOUNT
};
#else
typedef ElfW(Rela) elf_relocation;
enum {
    TAG_TABLE = DT_RELA,
    TAG_TABLE_BYTES = DT_RELASZ,
    TAG_NAMELESS = DT_RELACOUNT
};
#endif

struct relocations {
    const elf_relocation *table;
    size_t bytes;
    size_t first; /* those before it name no symbol */
};

static uintptr_t value_of(const struct loaded_module *module, long tag)
{
    const elf_segment *dynamic = modules_segment(module, PT_DYNAMIC);
    const elf_dynamic *entry = dynamic ? (const void *)(module->bias + dynamic->p_vaddr) : NULL;

    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static const void *table_of(const struct loaded_module *module, long tag)
{
    uintptr_t address = value_of(module, tag);

    return address ? loader_table_at(module->bias, address) : NULL;
}

static bool store(const struct loaded_module *module, uintptr_t slot, platform_function replacement)
{
    /* The loader makes whole pages read-only, and leaves a last part of one writable. */
    const elf_segment *sealed = modules_segment(module, PT_GNU_RELRO);
    uintptr_t page_size = kernel_auxiliary(AT_PAGESZ), page = slot & ~(page_size - 1);
    bool is_sealed = sealed && page + page_size > module->bias + sealed->p_vaddr &&
                     page + page_size <= module->bias + sealed->p_vaddr + sealed->p_memsz;

    if (is_sealed && KERNEL(mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    atomic_store((_Atomic platform_function *)slot, replacement);
    if (is_sealed)
        KERNEL(mprotect, page, page_size, PROT_READ);
    return true;
}

/* A pointer that only began as the function's address. The host may have set it since. */
static bool is_hosts_variable(const struct loaded_module *module, const elf_relocation *relocation)
{
    if (TYPE_OF(relocation->r_info) != PLAIN_ADDRESS)
        return false;
    const elf_segment *sealed = modules_segment(module, PT_GNU_RELRO);
    return !sealed || relocation->r_offset - sealed->p_vaddr >= sealed->p_memsz;
}

static bool redirect_in(const struct loaded_module *module, const struct relocations *relocations,
                        const char *name, platform_function replacement)
{
    const elf_symbol *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    const elf_relocation *table = relocations->table;
    bool done = false;

    for (size_t i = relocations->first;
         table && symbols && names && i < relocations->bytes / sizeof *table; i++) {
        const elf_symbol *symbol = &symbols[SYMBOL_OF(table[i].r_info)];
        uintptr_t slot = module->bias + table[i].r_offset;
        if (symbol->st_name && !is_hosts_variable(module, &table[i]) &&
            symbol->st_shndx == SHN_UNDEF && slot % sizeof(uintptr_t) == 0 &&
            strcmp(names + symbol->st_name, name) == 0 && *(const uintptr_t *)slot)
            done |= store(module, slot, replacement);
    }
    return done;
}

bool platform_redirect_import_at(uintptr_t address, const char *name, platform_function replacement)
{
    struct loaded_module module;

    /* Relocations in code would lie on pages that cannot be written. */
    if (!modules_find(address, &module) || value_of(&module, DT_FLAGS) & DF_TEXTREL)
        return false;
    struct relocations data = {table_of(&module, TAG_TABLE), value_of(&module, TAG_TABLE_BYTES),
                               value_of(&module, TAG_NAMELESS)};
    struct relocations calls = {table_of(&module, DT_JMPREL), value_of(&module, DT_PLTRELSZ), 0};
    bool in_data = redirect_in(&module, &data, name, replacement);
    return redirect_in(&module, &calls, name, replacement) || in_data;
}

/* In the executable, and in the libraries whose paths hold PART. */
static bool redirect_in_objects(const char *part, const char *name, platform_function replacement)
{
    const struct link_map *first = loader_first(), *last = loader_last_at_start();
    bool done = false;

    for (const struct link_map *object = first; object;
         object = object == last ? NULL : object->l_next)
        if (object == first || strstr(object->l_name, part))
            done |= platform_redirect_import_at((uintptr_t)object->l_ld, name, replacement);
    return done;
}

bool platform_redirect_import(const char *name, platform_function replacement)
{
    return redirect_in_objects("/libstd-", name, replacement);
}

bool platform_redirect_all_imports(const char *name, platform_function replacement)
{
    return redirect_in_objects("/", name, replacement);
}

struct module_visit {
    unsigned choice;
    void (*visit)(uintptr_t address, void *);
    void *context;
};

static void offer(const struct module_visit *visit, const struct loaded_module *module)
{
    const elf_segment *dynamic = modules_segment(module, PT_DYNAMIC);
    const void *address = dynamic ? (const void *)(module->bias + dynamic->p_vaddr) : NULL;
    const struct link_map *libc = loader_libc();

    if (!address || address == loader_own_dynamic || (libc && address == libc->l_ld) ||
        (module->bias && (module->bias == kernel_auxiliary(AT_BASE) ||
                          module->bias == kernel_auxiliary(AT_SYSINFO_EHDR))))
        return;
    struct host_text names = {table_of(module, DT_STRTAB), value_of(module, DT_STRSZ)};
    if (visit->choice & MODULES_OF_ANY_IMPORTS ||
        (names.bytes && host_text_contains(names, "environ")))
        visit->visit((uintptr_t)address, visit->context);
}

static int offer_object(struct dl_phdr_info *object, size_t size, void *visit)
{
    (void)size;
    offer(visit, &(struct loaded_module){.bias = object->dlpi_addr,
                                         .segments = object->dlpi_phdr,
                                         .segment_count = object->dlpi_phnum});
    return 0;
}

void platform_each_module(unsigned choice, void (*visit)(uintptr_t address, void *), void *context)
{
    struct module_visit request = {choice, visit, context};
    const struct link_map *last = loader_last_at_start();
    struct loaded_module module;

    if (choice & MODULES_OPENED_LATER) {
        /* Those that were there from the start have been offered, and are mostly all. */
        if (last && __atomic_load_n(&last->l_next, __ATOMIC_RELAXED))
            dl_iterate_phdr(offer_object, &request);
        return;
    }
    for (const struct link_map *object = loader_first(); object && last;
         object = object == last ? NULL : object->l_next) {
        if (modules_find((uintptr_t)object->l_ld, &module))
            offer(&request, &module);
    }
}
