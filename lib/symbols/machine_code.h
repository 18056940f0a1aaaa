/* Finding, in a file's machine code, the uses of the environment and the folder that call nothing.
 * Each object format describes the code, and each CPU has a search. */
#ifndef ENVRACE_SYMBOLS_MACHINE_CODE_H
#define ENVRACE_SYMBOLS_MACHINE_CODE_H

#include "base/base.h"
#include "symbols/frame.h"
#include "trace/records.h"

typedef VEC(uint64_t) address_list;

struct code {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

/* Zero-initialise it. The bytes live as long as their object. */
struct machine_code {
    enum cpu_kind cpu;
    bool is_linux; /* only there do system calls keep their numbers */
    bool names_environ;
    VEC(struct code) sections;
    address_list ways_to_environ; /* the variable, slots with its address, stubs that return that */
};

/* Add the instructions that do KIND, or 0 where it is only known that some do. False if there is no
 * search for the CPU, and so some may. */
bool machine_code_find(const struct machine_code *code, enum bypass kind, address_list *found);

void machine_code_free(struct machine_code *code);

/* ---- For each CPU ---- */

/* The instructions that load, take or call TARGET. */
void x86_64_find_uses(struct code code, uint64_t target, address_list *found);
void aarch64_find_uses(struct code code, uint64_t target, address_list *found);

/* The system calls, but for those whose number shows that they have nothing to do with a path. */
void x86_64_find_system_calls(struct code code, bool is_linux, address_list *found);
void aarch64_find_system_calls(struct code code, bool is_linux, address_list *found);

#endif
