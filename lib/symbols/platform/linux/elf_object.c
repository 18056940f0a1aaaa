/* ELF files through libelf and libdw. */
#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "debug_info.h"
#include "debuginfod.h"
#include "elf_code.h"
#include "symbols/macho.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct elf_file {
    Elf *elf;
    char *path;
    struct stat status;
};

struct object {
    struct macho *macho;                  /* recorded on a Mac: names, but no lines */
    const struct module_identity *module; /* only while it is being opened */
    struct elf_file main;                 /* closed if it is gone, or no longer the recorded one */
    struct elf_file separate;
    bool debug_info_tried;
    struct debug_info *debug_info;
};

static void close_elf(struct elf_file *file)
{
    elf_end(file->elf);
    free(file->path);
    *file = (struct elf_file){0};
}

/* Keeps no descriptor, since a trace can name more files than may be open at once. */
static bool open_elf(struct elf_file *file, const char *path, struct error *error)
{
    int fd = regular_file_open(path, &file->status, error);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    file->path = must_copy(path);
    bool ok =
        file->elf && elf_kind(file->elf) == ELF_K_ELF && elf_cntl(file->elf, ELF_C_FDREAD) == 0;
    close(fd);
    if (!ok)
        close_elf(file);
    return ok || error_set(error, "is not an ELF file");
}

static size_t build_id_of(Elf *elf, const void **bytes)
{
    ssize_t size = dwelf_elf_gnu_build_id(elf, bytes);
    return size > 0 ? (size_t)size : 0;
}

static Elf_Scn *section_of_type(Elf *elf, unsigned type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    }
    return NULL;
}

static bool has_dwarf(Elf *elf)
{
    GElf_Shdr header;
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0))
            return true;
    }
    return false;
}

/* The checksum of .gnu_debuglink, which is zlib's; libiberty's has the opposite bit order. */
static uint32_t debuglink_checksum(Elf *elf)
{
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    size_t size = 0;
    const unsigned char *bytes = (const unsigned char *)elf_rawfile(elf, &size);
    for (size_t i = 0; bytes && i < size; i++)
        sum = table[(sum ^ bytes[i]) & 0xff] ^ sum >> 8;
    return ~sum;
}

/* Takes PATH over. A stale debug file would give wrong lines, so it must prove that it belongs. */
static bool try_separate(struct object *object, char *path, uint32_t checksum)
{
    struct error ignored;
    bool ok = open_elf(&object->separate, path, &ignored);
    free(path);
    if (!ok)
        return false;
    const void *wanted = object->module->build_id, *found;
    size_t size = object->module->build_id_size;
    ok = size ? build_id_of(object->separate.elf, &found) >= size && !memcmp(wanted, found, size)
              : debuglink_checksum(object->separate.elf) == checksum;
    ok = ok && has_dwarf(object->separate.elf);
    if (!ok)
        close_elf(&object->separate);
    return ok;
}

static bool find_by_build_id(struct object *object, const char *root)
{
    const uint8_t *id = object->module->build_id;
    size_t size = object->module->build_id_size;
    if (size < 2)
        return false;
    char *hex = must_allocate(size + 1, 2);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id[i]);
    bool found =
        try_separate(object, must_format("%s/.build-id/%.2s/%s.debug", root, hex, hex + 2), 0);
    free(hex);
    return found;
}

/* Any file there whose name begins with the binary's, as myapp.debug or an unstripped myapp. */
static bool find_by_name(struct object *object, const char *folder)
{
    DIR *entries = object->module->build_id_size ? opendir(folder) : NULL;
    bool found = false;
    for (const struct dirent *entry; entries && !found && (entry = readdir(entries));)
        found = starts_with(entry->d_name, path_base(object->module->path)) &&
                try_separate(object, must_format("%s/%s", folder, entry->d_name), 0);
    if (entries)
        closedir(entries);
    return found;
}

static bool find_by_debuglink(struct object *object, const char *root)
{
    GElf_Word checksum;
    const char *name =
        object->main.elf ? dwelf_elf_gnu_debuglink(object->main.elf, &checksum) : NULL;
    char *path = name ? realpath(object->main.path, NULL) : NULL;
    if (!path)
        return false;
    *strrchr(path, '/') = '\0';
    bool found = try_separate(object, must_format("%s/%s", path, name), checksum) ||
                 try_separate(object, must_format("%s/.debug/%s", path, name), checksum) ||
                 try_separate(object, must_format("%s%s/%s", root, path, name), checksum);
    free(path);
    return found;
}

static bool find_on_server(struct object *object)
{
    size_t size = object->module->build_id_size;
    char *path = size ? debuginfod_fetch(object->module->build_id, size) : NULL;
    return path && try_separate(object, path, 0);
}

static bool find_separate(struct object *object)
{
    const char *own = getenv("ENVRACE_DEBUG_DIR");
    if (own && *own &&
        (find_by_build_id(object, own) || find_by_name(object, own) ||
         find_by_debuglink(object, own)))
        return true;
    const char *system = getenv("ENVRACE_SYSTEM_DEBUG_DIR");
    system = system ? system : SYSTEM_DEBUG_FOLDER;
    return (*system && find_by_build_id(object, system)) || find_by_debuglink(object, system) ||
           find_on_server(object);
}

/* Of several names for one address, mktime beats both __mktime and its weak alias timelocal. */
static uint32_t name_rank(const GElf_Sym *symbol, const char *name)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    return (name[0] != '_' ? 4U : 0U) + (binding == STB_GLOBAL ? 2U : binding == STB_WEAK);
}

static bool read_symbols(Elf *elf, unsigned type, struct symbol_table *table)
{
    GElf_Shdr header;
    Elf_Scn *section = section_of_type(elf, type);
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    if (!data)
        return false;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        unsigned kind = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF ||
            (kind != STT_FUNC && kind != STT_GNU_IFUNC && kind != STT_OBJECT))
            continue;
        char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name)
            ranges_add(kind == STT_OBJECT ? &table->statics : &table->functions, symbol.st_value,
                       symbol.st_value + symbol.st_size, name_rank(&symbol, name), name);
    }
    return true;
}

static bool open_main(struct object *object, const struct module_identity *module,
                      struct error *error)
{
    if (!open_elf(&object->main, module->path, error))
        return false;
    const void *build_id = NULL;
    size_t size = build_id_of(object->main.elf, &build_id);
    const struct stat *status = &object->main.status;
    uint64_t mtime =
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return module_matches(module, build_id, size, (uint64_t)status->st_size, mtime, error);
}

struct object *object_open(const struct module_identity *module, struct symbol_table *table,
                           struct error *error)
{
    struct object *object = must_allocate(1, sizeof *object);
    object->module = module;
    if (module->flags & MODULE_MACH_O) {
        object->macho = macho_open(module, table, error);
        if (object->macho)
            return object;
    } else if (open_main(object, module, error)) {
        /* The analysis goes by libc's names, so it gets only those that every machine has. */
        if (module->flags & MODULE_LIBC && read_symbols(object->main.elf, SHT_DYNSYM, table)) {
            object->debug_info_tried = true;
            return object;
        }
        if (!has_dwarf(object->main.elf))
            find_separate(object);
        if (!read_symbols(object->main.elf, SHT_SYMTAB, table) &&
            !read_symbols(object->separate.elf, SHT_SYMTAB, table))
            read_symbols(object->main.elf, SHT_DYNSYM, table);
        return object;
    } else {
        /* An upgrade has replaced it, but the build id still leads to its debug file. */
        close_elf(&object->main);
        if (find_separate(object) && read_symbols(object->separate.elf, SHT_SYMTAB, table))
            return object;
    }
    object_close(object);
    return NULL;
}

void object_close(struct object *object)
{
    if (object->debug_info)
        debug_info_close(object->debug_info);
    close_elf(&object->separate);
    close_elf(&object->main);
    macho_close(object->macho);
    free(object);
}

/* Opened late, because libdw unpacks compressed sections at once. */
static struct debug_info *debug_info_of(struct object *object)
{
    Elf *elf = object->separate.elf ? object->separate.elf : object->main.elf;
    if (elf && !object->debug_info_tried)
        object->debug_info = debug_info_open(elf);
    object->debug_info_tried = true;
    return object->debug_info;
}

bool object_has_lines(struct object *object)
{
    return debug_info_of(object);
}

void object_frames(struct object *object, uint64_t address, struct source_frames *frames)
{
    if (debug_info_of(object))
        debug_info_frames(object->debug_info, address, frames);
}

const char *object_static_type(struct object *object, uint64_t address, const char *name)
{
    return debug_info_of(object) ? debug_info_static_type(object->debug_info, address, name) : NULL;
}

bool object_code(struct object *object, struct machine_code *code)
{
    if (object->macho)
        macho_code(object->macho, code);
    else if (object->main.elf)
        elf_code_describe(object->main.elf, code);
    return object->macho || object->main.elf;
}

const char *object_frame_owner(struct object *object, uint64_t address)
{
    return debug_info_of(object) ? debug_info_frame_owner(object->debug_info, address) : NULL;
}
