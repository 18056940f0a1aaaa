/*
 * Which children get the library. dyld kills a process whose inserted library does not fit it, and
 * Apple's own programs are arm64e, which an arm64 library does not fit.
 *
 * Uses nothing of macOS, so it is tested anywhere.
 */
#ifndef ENVRACE_RUNTIME_PLATFORM_CHILD_POLICY_H
#define ENVRACE_RUNTIME_PLATFORM_CHILD_POLICY_H

#include "runtime/platform/platform.h"

/*
 * Whether PROGRAM, or its interpreter, is known to load a library for CPU (a MACHO_CPU_ value).
 * A PROGRAM without a slash is looked for in SEARCH_PATH unless that is NULL. May change errno.
 */
bool child_policy_admits(const char *program, const char *search_path, uint32_t cpu);

/*
 * ENVIRONMENT without the LIBRARY of that file name among its inserted libraries; ENVIRONMENT
 * itself if it has none. The copy is in the SCRATCH_COUNT pointers at SCRATCH if it fits there.
 */
char *const *child_policy_spare(char *const *environment, const char *library, char **scratch,
                                size_t scratch_count);

#endif
