/* The system's demangler: libiberty on Linux, Xcode's c++filt on macOS. */
#ifndef ENVRACE_SYMBOLS_DEMANGLER_H
#define ENVRACE_SYMBOLS_DEMANGLER_H

/* Back references let a short symbol stand for an enormous name. A longer one ends in "...". */
enum {
    DEMANGLED_MAX_BYTES = 4096
};

/*
 * NAME begins with _Z or _R. Rust names come without their hash, and C++ names without parameters
 * and return types, so that they begin with their namespace. NULL if NAME is not valid. The caller
 * frees the result.
 */
char *demangler_run(const char *name);

#endif
