/* Finding, in a file's machine code, the uses of the environment and the folder that call nothing.
 */
#ifndef ENVRACE_SYMBOLS_PLATFORM_LINUX_BYPASSES_H
#define ENVRACE_SYMBOLS_PLATFORM_LINUX_BYPASSES_H

#include <libelf.h>

#include "symbols/object.h"

/* As object_bypasses(). */
void bypasses_find(Elf *elf, enum bypass kind, address_list *found);

#endif
