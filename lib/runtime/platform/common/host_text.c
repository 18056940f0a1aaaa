#include "runtime/platform/common/host_text.h"

#include <stdint.h>
#include <string.h>

typedef char block __attribute__((vector_size(16), may_alias, aligned(1)));
typedef uint64_t block_halves __attribute__((vector_size(16)));

static bool starts_between(const char *from, const char *to, const char *part, size_t length)
{
    for (; from < to; from++)
        if (*from == *part && memcmp(from, part, length) == 0)
            return true;
    return false;
}

/* Backwards, since the standard library is linked last and the program's own data may be large. */
bool host_text_contains(struct host_text text, const char *part)
{
    size_t length = strlen(part);
    if (text.size < length)
        return false;

    block first = (block){0} + part[0];
    block last = (block){0} + part[length - 1];
    size_t starts = text.size - length + 1;
    for (; starts >= sizeof(block); starts -= sizeof(block)) {
        const char *at = text.bytes + starts - sizeof(block);
        block_halves likely = (block_halves)((*(const block *)at == first) &
                                             (*(const block *)(at + length - 1) == last));
        if ((likely[0] | likely[1]) && starts_between(at, at + sizeof(block), part, length))
            return true;
    }
    return starts_between(text.bytes, text.bytes + starts, part, length);
}

bool host_text_shows_rust(struct host_text constants)
{
    return host_text_contains(constants, "library/std/src/");
}

bool host_text_shows_libtest(struct host_text constants)
{
    return host_text_contains(constants, "RUST_TEST_NOCAPTURE") &&
           host_text_contains(constants, "RUST_TEST_THREADS");
}

bool host_text_shows_mimic(struct host_text constants)
{
    return host_text_contains(constants, "libtest-mimic always runs in no-capture mode");
}
