/* What an address is found to mean. */
#ifndef ENVRACE_SYMBOLS_FRAME_H
#define ENVRACE_SYMBOLS_FRAME_H

#include <stdbool.h>
#include <stdint.h>

struct frame {
    const char *function; /* demangled, without Rust's hash; NULL if unknown */
    const char *file;     /* as the debug information has it, made absolute; NULL if unknown */
    unsigned line;        /* 0 if unknown */
    unsigned column;
    const char *module; /* path; NULL if the address is in none */
    uint64_t address;   /* in the module's file */
    bool inlined;
    bool is_user; /* not libc, a language's runtime, a test harness or a fetched dependency */
};

/* Whether FRAME is in Rust's standard library, or in libtest. */
bool frame_is_stds(const struct frame *frame);

struct data_symbol {
    const char *name; /* demangled */
    uint64_t offset;  /* of the address within it */
    uint64_t size;
};

/* What code can do that no hook sees. */
enum bypass {
    BYPASS_ENVIRON,    /* read the variable environ */
    BYPASS_SYSTEM_CALL /* give the kernel a path, without libc */
};

#endif
