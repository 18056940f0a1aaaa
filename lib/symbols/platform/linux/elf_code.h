/* The machine code of an ELF file. */
#ifndef ENVRACE_SYMBOLS_PLATFORM_LINUX_ELF_CODE_H
#define ENVRACE_SYMBOLS_PLATFORM_LINUX_ELF_CODE_H

#include <libelf.h>

#include "symbols/machine_code.h"

void elf_code_describe(Elf *elf, struct machine_code *code);

#endif
