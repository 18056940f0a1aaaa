#include "runtime/platform/linux/objects/loader.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/platform.h"

enum {
    VERSION_IS_NOT_DEFAULT = 0x8000
};

/* Where each loader publishes its list for debuggers. */
extern struct r_debug glibc_debug __asm__("_r_debug") __attribute__((weak));
extern struct r_debug *musl_debug __asm__("_dl_debug_addr") __attribute__((weak));

struct symbol_tables {
    const elf_symbol *symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
};

static struct symbol_tables read_tables(uintptr_t bias, const elf_dynamic *entry)
{
    struct symbol_tables tables = {0};

    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag > DT_SYMTAB && entry->d_tag < DT_GNU_HASH)
            continue; /* as most are */
        const void *table = loader_table_at(bias, entry->d_un.d_ptr);

        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
    }
    return tables;
}

/* Each search begins with the executable, and most end in libc. Neither is ever unloaded. */
static WRITTEN_AT_START struct {
    const elf_dynamic *_Atomic dynamic;
    struct symbol_tables tables;
} known_tables[2];

static void remember_tables(unsigned place, const struct link_map *object)
{
    known_tables[place].tables = read_tables(object->l_addr, object->l_ld);
    atomic_store(&known_tables[place].dynamic, object->l_ld);
}

static struct symbol_tables tables_of(uintptr_t bias, const elf_dynamic *dynamic)
{
    for (size_t i = 0; dynamic && i < sizeof known_tables / sizeof *known_tables; i++) {
        if (atomic_load(&known_tables[i].dynamic) == dynamic)
            return known_tables[i].tables;
    }
    return read_tables(bias, dynamic);
}

static bool defines(const struct symbol_tables *tables, uint32_t index, const char *name)
{
    const elf_symbol *symbol = &tables->symbols[index];

    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
           !(tables->versions && (tables->versions[index] & VERSION_IS_NOT_DEFAULT)) &&
           strcmp(tables->names + symbol->st_name, name) == 0;
}

static uint32_t search_gnu_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t bucket_count = tables->gnu_hash[0];
    uint32_t first_hashed = tables->gnu_hash[1];
    size_t filter_words = tables->gnu_hash[2] * (sizeof(uintptr_t) / sizeof(uint32_t));
    const uint32_t *buckets = tables->gnu_hash + 4 + filter_words;
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t hash = 5381;

    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t stored = hashes[index - first_hashed]; /* its low bit ends the chain */
        if ((stored | 1) == (hash | 1) && defines(tables, index, name))
            return index;
        if (stored & 1)
            break;
    }
    return 0;
}

static uint32_t search_sysv_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2;
    const uint32_t *chain = buckets + bucket_count;
    uint32_t hash = 0;

    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(tables, index, name))
        index = chain[index];
    return index;
}

uintptr_t loader_symbol_in(uintptr_t bias, const elf_dynamic *dynamic, const char *name,
                           size_t *size)
{
    struct symbol_tables tables = tables_of(bias, dynamic);
    uint32_t index = 0;

    if (!tables.symbols || !tables.names)
        return 0;
    if (tables.gnu_hash)
        index = search_gnu_hash(&tables, name);
    else if (tables.sysv_hash)
        index = search_sysv_hash(&tables, name);
    if (!index)
        return 0;

    const elf_symbol *symbol = &tables.symbols[index];
    uintptr_t address = bias + symbol->st_value;
    if (size)
        *size = symbol->st_size;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((uintptr_t(*)(uintptr_t))address)(kernel_auxiliary(AT_HWCAP));
    return address;
}

const struct link_map *loader_first(void)
{
    if (&glibc_debug)
        return glibc_debug.r_map;
    return &musl_debug ? musl_debug->r_map : NULL;
}

static const struct link_map *own_object(void)
{
    const struct link_map *object = loader_first();

    while (object && object->l_ld != loader_own_dynamic)
        object = object->l_next;
    return object;
}

const struct link_map *loader_libc(void)
{
    static WRITTEN_AT_START const struct link_map *_Atomic known;
    const struct link_map *object = atomic_load_explicit(&known, memory_order_relaxed);
    const char *mark = &glibc_debug ? "gnu_get_libc_version" : "_dl_debug_addr";

    if (object)
        return object;
    object = loader_first();
    while (object && !loader_symbol_in(object->l_addr, object->l_ld, mark, NULL))
        object = object->l_next;
    if (object && !atomic_exchange(&known, object)) {
        remember_tables(0, object);
        remember_tables(1, loader_first());
    }
    return object;
}

uintptr_t loader_libc_symbol(const char *name, size_t *size)
{
    const struct link_map *libc = loader_libc();

    return libc ? loader_symbol_in(libc->l_addr, libc->l_ld, name, size) : 0;
}

/* The search ends after LAST, or at the end of the list. */
static uintptr_t search_objects(const struct link_map *object, const struct link_map *last,
                                const char *name, size_t *size)
{
    for (; object; object = object == last ? NULL : object->l_next) {
        uintptr_t address = loader_symbol_in(object->l_addr, object->l_ld, name, size);
        if (address)
            return address;
    }
    return 0;
}

static WRITTEN_AT_START const struct link_map *_Atomic last_at_start;

__attribute__((constructor)) static void note_objects_at_start(void)
{
    const struct link_map *object = loader_first();

    while (object && object->l_next)
        object = object->l_next;
    atomic_store_explicit(&last_at_start, object, memory_order_relaxed);
}

const struct link_map *loader_last_at_start(void)
{
    return last_at_start;
}

void *platform_find_symbol(const char *name, size_t *size)
{
    return (void *)search_objects(loader_first(), last_at_start, name, size);
}

static uintptr_t find_next(const char *name)
{
    const struct link_map *own = own_object();
    uintptr_t address = own ? search_objects(own->l_next, NULL, name, NULL) : 0;

    /* libc comes first when this library was linked or opened instead of preloaded. */
    return address ? address : loader_libc_symbol(name, NULL);
}

static int missing_function(void)
{
    errno = ENOSYS;
    return -1;
}

/* musl 1.2.4 dropped open64 and its like. Its loader gives old programs the plain function, but
 * only if no library has the name, and this one has. */
static uintptr_t find_without_64(const char *name)
{
    char plain[32] = {0};
    size_t length = strlen(name);

    if (&glibc_debug || length < 2 || length > sizeof plain || strcmp(name + length - 2, "64") != 0)
        return 0;
    memcpy(plain, name, length - 2);
    return find_next(plain);
}

platform_function platform_resolve_next(_Atomic platform_function *slot, const char *name)
{
    platform_function next = (platform_function)find_next(name);

    if (!next)
        next = (platform_function)find_without_64(name);
    if (!next)
        return (platform_function)missing_function;
    atomic_store_explicit(slot, next, memory_order_relaxed);
    return next;
}

char *(*platform_foreign_getenv(void))(const char *)
{
    uintptr_t next = find_next("getenv");

    return next == loader_libc_symbol("getenv", NULL) ? NULL : (char *(*)(const char *))next;
}

typedef void fork_handler(void);

/* glibc's pthread_atfork is a stub around a symbol that musl lacks. Linking to it would stop every
 * musl program that a recorded command starts. */
__attribute__((visibility("hidden"))) int
add_fork_handlers(fork_handler *before, fork_handler *in_parent,
                  fork_handler *in_child) __asm__("pthread_atfork");

int add_fork_handlers(fork_handler *before, fork_handler *in_parent, fork_handler *in_child)
{
    uintptr_t add = loader_libc_symbol(&glibc_debug ? "__register_atfork" : "pthread_atfork", NULL);

    if (!add)
        return ENOSYS;
    return ((int (*)(fork_handler *, fork_handler *, fork_handler *, void *))add)(before, in_parent,
                                                                                  in_child, NULL);
}

const char *platform_library_path(void)
{
    const struct link_map *own = own_object();

    return own && own->l_name ? own->l_name : "";
}
