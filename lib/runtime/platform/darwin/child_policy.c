#include "runtime/platform/darwin/child_policy.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/platform/darwin/macho_format.h"

#define INSERTED "DYLD_INSERT_LIBRARIES="

enum {
    PATH_SIZE = 1024,
    FAT_HEAD = 8,
    FAT_ENTRY = 20,
    WIDE_FAT_ENTRY = 32
};

/* ---- Judging a program ---- */

struct slices {
    bool fitting;
    bool arm64e;
};

static void note_slice(struct slices *slices, uint32_t cpu, uint32_t subtype, uint32_t wanted)
{
    if (cpu != wanted)
        return;
    if (cpu == MACHO_CPU_ARM64 && (subtype & MACHO_SUBTYPE_BITS) == MACHO_SUBTYPE_ARM64E)
        slices->arm64e = true;
    else
        slices->fitting = true;
}

static uint32_t big_endian(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static bool binary_admits(const unsigned char *bytes, size_t size, uint32_t cpu)
{
    struct slices slices = {false, false};
    struct macho_header header;

    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    uint32_t fat_magic = big_endian(bytes);
    if (header.magic == MACHO_MAGIC) {
        note_slice(&slices, header.cpu, header.subtype, cpu);
    } else if (fat_magic == MACHO_FAT_MAGIC || fat_magic == MACHO_WIDE_FAT_MAGIC) {
        size_t entry_size = fat_magic == MACHO_FAT_MAGIC ? FAT_ENTRY : WIDE_FAT_ENTRY;
        uint32_t count = big_endian(bytes + 4);
        if (count > (size - FAT_HEAD) / entry_size)
            return false;
        for (const unsigned char *entry = bytes + FAT_HEAD; count--; entry += entry_size)
            note_slice(&slices, big_endian(entry), big_endian(entry + 4), cpu);
    }
    /* Given both, the kernel may choose arm64e. */
    return slices.fitting && !slices.arm64e;
}

static bool is_blank(unsigned char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool read_interpreter(const unsigned char *bytes, size_t size, char path[PATH_SIZE])
{
    size_t at = 2;
    size_t length = 0;

    if (size < at || memcmp(bytes, "#!", at) != 0)
        return false;
    while (at < size && is_blank(bytes[at]))
        at++;
    for (; at < size && bytes[at] != '\n' && !is_blank(bytes[at]) && length + 1 < PATH_SIZE; at++)
        path[length++] = (char)bytes[at];
    path[length] = '\0';
    return true;
}

/* The kernel follows one "#!" line, and no more. */
static bool file_admits(const char *path, uint32_t cpu)
{
    char interpreter[PATH_SIZE];
    size_t size = 0;
    const unsigned char *bytes = platform_map_file(path, &size);

    if (bytes && read_interpreter(bytes, size, interpreter)) {
        platform_unmap((void *)(uintptr_t)bytes, size);
        bytes = platform_map_file(interpreter, &size);
    }
    if (!bytes)
        return false;
    bool admits = binary_admits(bytes, size, cpu);
    platform_unmap((void *)(uintptr_t)bytes, size);
    return admits;
}

static size_t item_length(const char *list)
{
    const char *colon = strchr(list, ':');

    return colon ? (size_t)(colon - list) : strlen(list);
}

static bool search(const char *program, const char *folders, char path[PATH_SIZE])
{
    size_t program_size = strlen(program) + 1;

    for (;; folders++) {
        size_t length = item_length(folders);
        struct stat status;

        if (length + 1 + program_size <= PATH_SIZE) {
            memcpy(path, folders, length);
            path[length] = '/';
            memcpy(path + (length ? length + 1 : 0), program, program_size);
            if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
                return true;
        }
        folders += length;
        if (!*folders)
            return false;
    }
}

bool child_policy_admits(const char *program, const char *search_path, uint32_t cpu)
{
    char found[PATH_SIZE];

    if (!search_path || strchr(program, '/'))
        return file_admits(program, cpu);
    return search(program, search_path, found) && file_admits(found, cpu);
}

/* ---- Sparing a child ---- */

static bool names_library(const char *item, size_t length, const char *library)
{
    size_t name_length = strlen(library);

    return length >= name_length &&
           memcmp(item + length - name_length, library, name_length) == 0 &&
           (length == name_length || item[length - name_length - 1] == '/');
}

struct sorted_list {
    bool has_library;
    size_t others_size; /* with a colon after each */
};

/* Go through a list of libraries, copying the others to OUT unless it is NULL. */
static struct sorted_list sort_list(const char *list, const char *library, char *out)
{
    struct sorted_list sorted = {false, 0};

    while (*list) {
        size_t length = item_length(list);

        if (names_library(list, length, library)) {
            sorted.has_library = true;
        } else if (length) {
            if (out) {
                memcpy(out + sorted.others_size, list, length);
                out[sorted.others_size + length] = ':';
            }
            sorted.others_size += length + 1;
        }
        list += length + (list[length] == ':');
    }
    return sorted;
}

static const char *inserted_list(const char *entry)
{
    return strncmp(entry, INSERTED, strlen(INSERTED)) == 0 ? entry + strlen(INSERTED) : NULL;
}

char *const *child_policy_spare(char *const *environment, const char *library, char **scratch,
                                size_t scratch_count)
{
    const char *list = NULL;
    size_t count = 0;

    for (; environment && environment[count]; count++)
        list = list ? list : inserted_list(environment[count]);
    struct sorted_list sorted = sort_list(list ? list : "", library, NULL);
    if (!sorted.has_library)
        return environment;

    size_t text_size = sorted.others_size ? strlen(INSERTED) + sorted.others_size : 0;
    size_t size = (count + 1) * sizeof *scratch + text_size;
    char **copy = size <= scratch_count * sizeof *scratch ? scratch : platform_map(size);
    size_t kept = 0;
    if (!copy)
        return environment;
    if (text_size) {
        char *text = (char *)(copy + count + 1);
        memcpy(text, INSERTED, sizeof INSERTED);
        sort_list(list, library, text + strlen(INSERTED));
        text[text_size - 1] = '\0';
        copy[kept++] = text;
    }
    for (size_t i = 0; i < count && kept < count && environment[i]; i++)
        if (!inserted_list(environment[i]))
            copy[kept++] = environment[i];
    copy[kept] = NULL;
    return copy;
}
