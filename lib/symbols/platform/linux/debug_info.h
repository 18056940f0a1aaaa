/* Source positions and types from DWARF. Only the units that are asked about are read. */
#ifndef ENVRACE_SYMBOLS_PLATFORM_LINUX_DEBUG_INFO_H
#define ENVRACE_SYMBOLS_PLATFORM_LINUX_DEBUG_INFO_H

#include <elfutils/libdw.h>

#include "symbols/object.h"

/* Damaged DWARF can nest without end. */
enum {
    DEBUG_MAX_DEPTH = 256
};

struct debug_unit {
    Dwarf_Die die; /* for split DWARF, the skeleton */
    bool is_skeleton;
    bool is_indexed;
    struct ranges functions;
};

struct debug_info {
    Dwarf *dwarf;
    struct arena arena;
    VEC(struct debug_unit *) units; /* in the order of the file */
    struct ranges unit_by_address;
    VEC(struct debug_function *) opened_functions;
    struct map paths;
    struct map names;
};

/* NULL if ELF has no DWARF. */
struct debug_info *debug_info_open(Elf *elf);
void debug_info_close(struct debug_info *info);

void debug_info_frames(struct debug_info *info, uint64_t address, struct source_frames *frames);
const char *debug_info_frame_owner(struct debug_info *info, uint64_t address);
const char *debug_info_static_type(struct debug_info *info, uint64_t address, const char *name);

/* The entry whose children describe UNIT, which for split DWARF lies in another file. */
Dwarf_Die debug_unit_contents(struct debug_unit *unit);

/*
 * Move DIE to its next sibling. *END is where its children end if they have just been walked, else
 * NULL: rustc writes no links to siblings, so libdw would walk them once more for each level. After
 * the last sibling this returns false, and *END is where they all end, or NULL.
 */
bool debug_step(Dwarf_Die *die, void **end);

/* The name of FUNCTION with those of its namespaces and classes, or NULL. */
const char *debug_qualified_name(struct debug_info *info, Dwarf_Die *function);

#endif
