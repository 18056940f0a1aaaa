/* An arm64 Mach-O file, mapped and linked as dyld would. */
#ifndef ENVRACE_TEST_MACOS_IMAGE_H
#define ENVRACE_TEST_MACOS_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

#include "runtime/platform/darwin/macho_format.h"

struct image {
    const char *path;
    const struct macho_header *header;
    uintptr_t slide;
    uintptr_t end;
};

struct span {
    char *start;
    size_t size;
};

/* Print the message, and end with a status that no subject has. */
_Noreturn void loader_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct image image_map(const char *path);

/* Apply the rebases and the binds. RESOLVE is given names without their underscore. */
void image_link(const struct image *image, void *(*resolve)(const char *name));

/* Empty if there is no such section. */
struct span image_section(const struct image *image, const char *name);

void *image_entry(const struct image *image);

/* The loaded image that holds ADDRESS, or NULL. */
const struct image *loader_image_at(uintptr_t address);

#endif
