/* What a stack shows about an access, from function names alone. */
#ifndef ENVRACE_ANALYSIS_HOSTS_RUST_FRAMES_H
#define ENVRACE_ANALYSIS_HOSTS_RUST_FRAMES_H

#include "analysis/model/model.h"

enum trait {
    TRAIT_KNOWN = 1 << 0,
    TRAIT_ONCE = 1 << 1,
    TRAIT_SERIAL = 1 << 2,   /* under serial_test's #[serial] */
    TRAIT_PARALLEL = 1 << 3, /* under its #[parallel] */
    TRAIT_TEMP_ENV = 1 << 4,
    TRAIT_ASYNC = 1 << 5,
    TRAIT_STD = 1 << 6,     /* in the part of Rust's std that holds its environment lock */
    TRAIT_PANIC = 1 << 7,   /* std's own read of how to report a panic */
    TRAIT_CHANNEL = 1 << 8, /* these two only name what a thread was woken from */
    TRAIT_SCOPE = 1 << 9,
    TRAIT_SPAWN = 1 << 10,  /* inside Command, which walks the environment to copy it */
    TRAIT_CACHE = 1 << 11,  /* std keeps what it reads there, though not in a Once */
    TRAIT_SCOPED = 1 << 12, /* starting a thread that ends with its scope */
};

/* Remembers its answers about one image. */
struct traits *traits_new(const struct image *image);
void traits_free(struct traits *traits);

unsigned traits_of_stack(struct traits *traits, const uint64_t *frames, size_t depth, uint32_t seq);

/* Equal for the accesses that one call of a Once makes. */
uint64_t traits_once_call(struct traits *traits, const struct access *access);

/* Includes the locks that the thread's creators had on their stacks. */
unsigned traits_of_access(struct traits *traits, const struct access *access);

/* Whether FUNCTION is the standard library's. */
bool rust_is_standard(const char *function);

/* The index of the innermost frame outside the standard library; its depth if no name shows one. */
uint32_t rust_first_own_frame(const struct access *access);

#endif
