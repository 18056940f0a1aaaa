#include "runtime/platform/linux/objects/modules.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/platform.h"

/* glibc's struct dl_find_object, which older headers and musl's lack. */
struct found_object {
    unsigned long long flags;
    uintptr_t start;
    uintptr_t end;
    const struct link_map *object;
    uintptr_t frame_index;
#ifdef __i386__
    uintptr_t data_base;
    unsigned padding;
#endif
    unsigned long long reserved[7];
};

typedef int (*object_finder)(uintptr_t address, struct found_object *found);
typedef int (*object_visitor)(struct dl_phdr_info *, size_t, void *);

const elf_segment *modules_segment(const struct loaded_module *module, uint32_t type)
{
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

static struct loaded_module measure(const char *path, uintptr_t bias, const elf_segment *segments,
                                    size_t count)
{
    struct loaded_module module = {path, bias, UINTPTR_MAX, 0, segments, count};

    for (size_t i = 0; i < count; i++) {
        uintptr_t start = bias + segments[i].p_vaddr;
        if (segments[i].p_type != PT_LOAD)
            continue;
        if (start < module.start)
            module.start = start;
        if (start + segments[i].p_memsz > module.end)
            module.end = start + segments[i].p_memsz;
    }
    return module;
}

static bool holds(const struct loaded_module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

struct loaded_module modules_main(void)
{
    const struct link_map *first = loader_first();

    return measure("", first ? first->l_addr : 0, (const elf_segment *)kernel_auxiliary(AT_PHDR),
                   kernel_auxiliary(AT_PHNUM));
}

bool modules_from_header(uintptr_t address, struct loaded_module *module)
{
    enum {
        SURELY_MAPPED = 4096
    };
    const elf_header *header = (const elf_header *)address;

    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(elf_segment) > SURELY_MAPPED)
        return false;
    const elf_segment *segments = (const elf_segment *)(address + header->e_phoff);
    uintptr_t start_in_file = measure("", 0, segments, header->e_phnum).start;
    *module = measure("", address - start_in_file, segments, header->e_phnum);
    return true;
}

/* glibc's lock-free search, or NULL before 2.35 and on musl. */
static object_finder libc_finder(void)
{
    enum {
        ABSENT = 1
    };
    static _Atomic uintptr_t known;
    uintptr_t address = atomic_load_explicit(&known, memory_order_relaxed);

    if (!address) {
        address = loader_libc_symbol("_dl_find_object", NULL);
        address = address ? address : ABSENT;
        atomic_store_explicit(&known, address, memory_order_relaxed);
    }
    return address == ABSENT ? NULL : (object_finder)address;
}

/* Nearly every library has its ELF header at its bias. INDEX is its place in the loader's list. */
static bool read_lasting_object(const struct link_map *object, unsigned index,
                                struct loaded_module *module)
{
    static _Atomic uint64_t known_readable;
    uint64_t bit = index < 64 ? UINT64_C(1) << index : 0;
    elf_header header;

    if (index == 0) {
        *module = modules_main();
        return true;
    }
    if (!(known_readable & bit) && !platform_peek(&header, object->l_addr, sizeof header))
        return false;
    atomic_fetch_or(&known_readable, bit);
    if (!modules_from_header(object->l_addr, module) || module->bias != object->l_addr)
        return false;
    module->path = object->l_name;
    return true;
}

/*
 * Stands in for libc's function, here and in a libgcc built before glibc 2.35. That one takes a
 * lock which a forked child may find held for ever, so the objects that need none are offered
 * first.
 */
__attribute__((visibility("hidden"))) int visit_objects(object_visitor visit,
                                                        void *context) __asm__("dl_iterate_phdr");

int visit_objects(object_visitor visit, void *context)
{
    const struct link_map *last = loader_last_at_start();
    const struct link_map *object = last ? loader_first() : NULL;

    for (unsigned index = 0; object; object = object == last ? NULL : object->l_next, index++) {
        struct loaded_module module;
        if (!read_lasting_object(object, index, &module))
            continue;
        struct dl_phdr_info facts = {.dlpi_addr = module.bias,
                                     .dlpi_name = module.path,
                                     .dlpi_phdr = module.segments,
                                     .dlpi_phnum = (uint16_t)module.segment_count};
        /* The short size keeps libgcc from a cache that it expects the lock to guard. */
        int result = visit(&facts, offsetof(struct dl_phdr_info, dlpi_adds), context);
        if (result)
            return result;
    }
    uintptr_t in_libc = loader_libc_symbol("dl_iterate_phdr", NULL);
    return in_libc ? ((int (*)(object_visitor, void *))in_libc)(visit, context) : 0;
}

struct search {
    uintptr_t address;
    struct loaded_module *module;
};

static int check_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    *search->module =
        measure(object->dlpi_name, object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum);
    return holds(search->module, search->address);
}

bool modules_find(uintptr_t address, struct loaded_module *module)
{
    object_finder finder = libc_finder();
    struct found_object found;

    *module = modules_main();
    if (holds(module, address))
        return true;
    if (finder) {
        if (finder(address, &found) != 0)
            return false;
        if (modules_from_header(found.start, module) && module->bias == found.object->l_addr) {
            module->path = found.object->l_name;
            return true;
        }
    }
    return visit_objects(check_object, &(struct search){address, module});
}

/* A libgcc that was built for glibc 2.35 or later calls this. Defining it here keeps the library
 * loadable where libc lacks it. */
__attribute__((visibility("hidden"))) int
find_object_for_libgcc(uintptr_t address, struct found_object *found) __asm__("_dl_find_object");

int find_object_for_libgcc(uintptr_t address, struct found_object *found)
{
    object_finder finder = libc_finder();
    struct loaded_module module;

    if (finder)
        return finder(address, found);
    if (!modules_find(address, &module))
        return -1;
    const elf_segment *index = modules_segment(&module, PT_GNU_EH_FRAME);
    *found = (struct found_object){.start = module.start,
                                   .end = module.end,
                                   .frame_index = index ? module.bias + index->p_vaddr : 0};
    return 0;
}

static void read_build_id(const elf_segment *notes, uintptr_t bias, struct record_module *record)
{
    const char *bytes = (const char *)(bias + notes->p_vaddr);
    uint64_t mask = notes->p_align == 8 ? 7 : 3;

    for (uint64_t offset = 0; offset + sizeof(elf_note) <= notes->p_memsz;) {
        elf_note note;
        memcpy(&note, bytes + offset, sizeof note);
        uint64_t name = offset + sizeof note;
        uint64_t content = (name + note.n_namesz + mask) & ~mask;
        if (content + note.n_descsz > notes->p_memsz)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(bytes + name, "GNU", sizeof "GNU") == 0 &&
            note.n_descsz <= sizeof record->build_id) {
            record->build_id_size = note.n_descsz;
            memcpy(record->build_id, bytes + content, note.n_descsz);
            return;
        }
        offset = (content + note.n_descsz + mask) & ~mask;
    }
}

const char *platform_find_module(uintptr_t address, struct record_module *module)
{
    const struct link_map *libc = loader_libc();
    struct loaded_module loaded;
    struct file_facts facts;

    if (!modules_find(address, &loaded))
        return NULL;
    *module = (struct record_module){.start = loaded.start, .end = loaded.end, .bias = loaded.bias};
    if (!*loaded.path)
        module->head.flags = MODULE_MAIN;
    else if (libc && holds(&loaded, (uintptr_t)libc->l_ld))
        module->head.flags = MODULE_LIBC;

    for (size_t i = 0; i < loaded.segment_count; i++)
        if (loaded.segments[i].p_type == PT_NOTE)
            read_build_id(&loaded.segments[i], loaded.bias, module);
    if (!module->build_id_size &&
        kernel_file_facts(AT_FDCWD, *loaded.path ? loaded.path : modules_main_file(), &facts)) {
        module->file_size = facts.size;
        module->file_mtime = facts.mtime;
    }
    return loaded.path;
}

const char *modules_main_file(void)
{
    /* After "ld.so PROGRAM" there is no interpreter, and the kernel's link names the loader. */
    const char *given = kernel_auxiliary(AT_BASE) ? NULL : platform_arguments()[0];

    return given ? given : MODULES_KERNEL_LINK;
}
