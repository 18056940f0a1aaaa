/* The full unwinders. Each stores the frames from FIRST_PC outwards, and returns their number. */
#ifndef ENVRACE_RUNTIME_PLATFORM_UNWIND_BACKENDS_H
#define ENVRACE_RUNTIME_PLATFORM_UNWIND_BACKENDS_H

#include <stdbool.h>
#include <stdint.h>

unsigned backend_walk_libgcc(uintptr_t first_pc, uint64_t *frames);

bool backend_load_libunwind(void);
unsigned backend_walk_libunwind(uintptr_t first_pc, uint64_t *frames);

#endif
