/* The identity and symbol table of a Mach-O file. Needs no Apple header, so it works on any OS. */
#ifndef ENVRACE_SYMBOLS_MACHO_H
#define ENVRACE_SYMBOLS_MACHO_H

#include "symbols/object.h"

/* As object_open(). Of a universal file, takes the slice with the recorded UUID. */
struct macho *macho_open(const struct module_identity *module, struct symbol_table *table,
                         struct error *error);
void macho_close(struct macho *macho); /* NULL is allowed */

void macho_code(const struct macho *macho, struct machine_code *code);

/* The slice's name for `atos -arch`. */
const char *macho_architecture(const struct macho *macho);

/* Whether HEADER, an image that dyld has loaded, has MODULE's UUID. */
bool macho_image_matches(const void *header, const struct module_identity *module);

#endif
