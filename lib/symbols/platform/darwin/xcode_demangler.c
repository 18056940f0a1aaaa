#include "symbols/demangler.h"

#include <stdio.h>

#include "symbols/cxxfilt.h"

enum {
    STATUS_TROUBLE = 2
};

/* Mangled names would hide std's frames from the analysis, so no report is better than that one. */
char *demangler_run(const char *name)
{
    static struct cxxfilt cxxfilt = {.program = "/usr/bin/c++filt"};

    if (!cxxfilt_start(&cxxfilt)) {
        fprintf(stderr,
                "envrace: %s is missing or too old to read Rust's symbols; install Xcode 14 or "
                "later, or its Command Line Tools with `xcode-select --install`\n",
                cxxfilt.program);
        exit(STATUS_TROUBLE);
    }
    return cxxfilt_demangle(&cxxfilt, name);
}
