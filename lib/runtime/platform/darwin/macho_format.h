/* The parts of the 64-bit Mach-O format that the runtime reads. */
#ifndef ENVRACE_RUNTIME_PLATFORM_MACHO_FORMAT_H
#define ENVRACE_RUNTIME_PLATFORM_MACHO_FORMAT_H

#include <stdint.h>

#define MACHO_MAGIC UINT32_C(0xfeedfacf)
#define MACHO_FAT_MAGIC UINT32_C(0xcafebabe)
#define MACHO_WIDE_FAT_MAGIC UINT32_C(0xcafebabf)
#define MACHO_IN_SHARED_CACHE UINT32_C(0x80000000)

enum {
    MACHO_CPU_X86_64 = 0x01000007,
    MACHO_CPU_ARM64 = 0x0100000c
};
enum {
    MACHO_SUBTYPE_BITS = 0x00ffffff,
    MACHO_SUBTYPE_ARM64E = 2
};
enum {
    MACHO_SYMBOL_TABLE = 0x02,
    MACHO_LINKING_TABLES = 0x0b,
    MACHO_SEGMENT = 0x19,
    MACHO_UUID = 0x1b
};
enum {
    MACHO_SYMBOL_EXTERNAL = 0x01,
    MACHO_SYMBOL_PRIVATE = 0x10,
    MACHO_SYMBOL_IN_SECTION = 0x0e
};
enum {
    MACHO_SEGMENT_READ_ONLY = 0x10 /* once it is linked */
};
enum {
    MACHO_SECTION_TYPE_BITS = 0xff,
    MACHO_SECTION_IMPORTS = 0x06,
    MACHO_SECTION_LAZY_IMPORTS = 0x07
};
enum {
    MACHO_NAME_SIZE = 16,
    MACHO_UUID_SIZE = 16
};

struct macho_header {
    uint32_t magic;
    uint32_t cpu;
    uint32_t subtype;
    uint32_t file_type;
    uint32_t command_count;
    uint32_t commands_size;
    uint32_t flags;
    uint32_t reserved;
};

struct macho_command {
    uint32_t type;
    uint32_t size;
};

/* Its sections follow it. */
struct macho_segment {
    struct macho_command command;
    char name[MACHO_NAME_SIZE];
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    uint64_t file_size;
    uint32_t most_protection;
    uint32_t protection;
    uint32_t section_count;
    uint32_t flags;
};

struct macho_section {
    char name[MACHO_NAME_SIZE];
    char segment[MACHO_NAME_SIZE];
    uint64_t address;
    uint64_t size;
    uint32_t unread[4];
    uint32_t flags;
    uint32_t first_import; /* the index of its first slot among the imports */
    uint32_t reserved[2];
};

struct macho_symbol_table {
    struct macho_command command;
    uint32_t symbols_offset;
    uint32_t symbol_count;
    uint32_t names_offset;
    uint32_t names_size;
};

struct macho_linking_tables {
    struct macho_command command;
    uint32_t unread[12];
    uint32_t imports_offset; /* of a symbol's index for each slot */
    uint32_t import_count;
};

struct macho_symbol {
    uint32_t name;
    uint8_t type;
    uint8_t section;
    uint16_t description;
    uint64_t address;
};

#endif
