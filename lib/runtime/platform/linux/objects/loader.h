/*
 * Symbols, read from the dynamic loader's own list. dlsym would take the loader's lock, might
 * allocate, and would clear the message that the host's next dlerror is owed.
 */
#ifndef ENVRACE_RUNTIME_PLATFORM_LOADER_H
#define ENVRACE_RUNTIME_PLATFORM_LOADER_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef ElfW(Dyn) elf_dynamic;
typedef ElfW(Ehdr) elf_header;
typedef ElfW(Nhdr) elf_note;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

/* The main executable, which heads the list. */
const struct link_map *loader_first(void);
const struct link_map *loader_libc(void);

/* Objects up to this one are never unloaded, so reading them needs no lock. NULL until the
 * library's constructors have run. */
const struct link_map *loader_last_at_start(void);

/* The table that a dynamic section's entry points to. glibc relocates those entries where it can
 * write them; musl never does. */
static inline const void *loader_table_at(uintptr_t bias, uintptr_t address)
{
    return (const void *)(address < bias ? address + bias : address);
}

/* The address of NAME's default version, or 0. SIZE may be NULL. */
uintptr_t loader_symbol_in(uintptr_t bias, const elf_dynamic *dynamic, const char *name,
                           size_t *size);

/* libc's own definition, past every interposer; or 0. */
uintptr_t loader_libc_symbol(const char *name, size_t *size);

/* This library's ELF header and dynamic section. Linkers put all its code between them. */
extern const char loader_own_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const elf_dynamic loader_own_dynamic[] __asm__("_DYNAMIC")
    __attribute__((visibility("hidden")));

static inline bool loader_is_own_code(uintptr_t address)
{
    return address >= (uintptr_t)loader_own_start && address < (uintptr_t)loader_own_dynamic;
}

#endif
