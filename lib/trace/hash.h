/* A fast, unkeyed hash. Lineages in stored traces depend on it, so it must never change. */
#ifndef ENVRACE_TRACE_HASH_H
#define ENVRACE_TRACE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define MAIN_LINEAGE UINT64_C(1)

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

static inline uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash, words[i]);
    return hash;
}

static inline uint64_t hash_text(const char *text)
{
    for (uint64_t hash = UINT64_C(0x243f6a8885a308d3);; text += 8) {
        uint64_t word = 0;
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++) {
            if (__builtin_expect(!text[i], 0))
                return hash_mix(hash, word);
            word = word << 8 | (unsigned char)text[i];
        }
        hash = hash_mix(hash, word);
    }
}

#endif
