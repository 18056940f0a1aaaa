/* Reading a Mach-O image that dyld has loaded. Uses nothing of macOS, so it is tested anywhere. */
#ifndef ENVRACE_RUNTIME_PLATFORM_MACHO_H
#define ENVRACE_RUNTIME_PLATFORM_MACHO_H

#include "runtime/platform/platform.h"

/* IMAGE is the address of the image's header. */

/* Fill in the addresses, the bias and the UUID. */
void macho_describe(const void *image, struct record_module *module);

/* Whether the image is one of the system's, in dyld's shared cache. */
bool macho_is_shared(const void *image);

/* These are the functions of platform.h with like names, for one image. Names lack
 * Mach-O's leading underscore. A size reaches to the next symbol. */
unsigned macho_host_flags(const void *image);
void macho_each_static(const void *image, void (*visit)(const struct static_object *, void *),
                       void *context);
void *macho_find_symbol(const void *image, const char *name, size_t *size);
bool macho_redirect_import(const void *image, const char *name, platform_function replacement);

#endif
