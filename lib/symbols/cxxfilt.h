/* Demangling by LLVM's c++filt, which Xcode has. Needs no Apple header, so it works on any OS. */
#ifndef ENVRACE_SYMBOLS_CXXFILT_H
#define ENVRACE_SYMBOLS_CXXFILT_H

#include "base/base.h"

struct cxxfilt {
    const char *program;
    struct coprocess *process; /* NULL at first */
};

/* Start it unless it is running. False if it does not run, or does not know Rust's v0 names. */
bool cxxfilt_start(struct cxxfilt *cxxfilt);
void cxxfilt_stop(struct cxxfilt *cxxfilt);

/* As demangler_run(), after cxxfilt_start(). Stops the program if it gives no answer. */
char *cxxfilt_demangle(struct cxxfilt *cxxfilt, const char *name);

/* Take the parameters and the return type off a demangled C++ function. */
void cxxfilt_drop_signature(char *name);

/* Where the hash begins, if NAME is a legacy Rust symbol that was demangled as C++; else NULL. */
const char *cxxfilt_rust_hash(const char *name);

#endif
