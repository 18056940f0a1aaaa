/* On macOS, Rust's Mutex is a hooked mutex on the heap, to which its static points. */
#ifndef ENVRACE_ANALYSIS_HOSTS_RUST_MUTEXES_H
#define ENVRACE_ANALYSIS_HOSTS_RUST_MUTEXES_H

#include "analysis/model/model.h"

struct mutex_static {
    const char *name;
    bool has_symbol;
};

/* Fill STATICS with a struct mutex_static for each such mutex, by its address and lifetime. */
void rust_mutexes_find_statics(struct map *statics, const struct image *image);

#endif
