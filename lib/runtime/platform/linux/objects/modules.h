/* The ELF objects that are loaded into the process. */
#ifndef ENVRACE_RUNTIME_PLATFORM_MODULES_H
#define ENVRACE_RUNTIME_PLATFORM_MODULES_H

#include "runtime/platform/linux/objects/loader.h"

struct loaded_module {
    const char *path; /* "" for the main executable */
    uintptr_t bias;
    uintptr_t start;
    uintptr_t end;
    const elf_segment *segments;
    size_t segment_count;
};

struct loaded_module modules_main(void);
bool modules_find(uintptr_t address, struct loaded_module *module);

#define MODULES_KERNEL_LINK "/proc/self/exe"

/* A path that opens the main executable: as a rule, MODULES_KERNEL_LINK. */
const char *modules_main_file(void);

/* The module whose ELF header is mapped at ADDRESS. Its path is "". */
bool modules_from_header(uintptr_t address, struct loaded_module *module);

/* The first segment of this TYPE, or NULL. */
const elf_segment *modules_segment(const struct loaded_module *module, uint32_t type);

#endif
