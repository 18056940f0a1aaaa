/*
 * The string functions that the runtime and its compiler call, bound inside the library. A
 * sanitizer's own versions crash in a thread that it has not yet registered.
 *
 * <string.h> is left out because it declares them with default visibility.
 */
#include <stddef.h>
#include <stdint.h>

/* Keep the compiler from recognising a loop and calling the very function that holds it. */
#ifdef __clang__
#define AS_WRITTEN __attribute__((no_builtin))
#else
#define AS_WRITTEN __attribute__((optimize("no-tree-loop-distribute-patterns")))
#endif

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN void *memcpy(void *restrict to, const void *restrict from, size_t size);
HIDDEN void *memmove(void *to, const void *from, size_t size);
HIDDEN void *memset(void *to, int byte, size_t size);
HIDDEN int memcmp(const void *left, const void *right, size_t size);
HIDDEN int bcmp(const void *left, const void *right, size_t size);
HIDDEN void *memchr(const void *bytes, int byte, size_t size);
HIDDEN size_t strlen(const char *text);
HIDDEN size_t strnlen(const char *text, size_t limit);
HIDDEN int strcmp(const char *left, const char *right);
HIDDEN int strncmp(const char *left, const char *right, size_t limit);
HIDDEN char *strchr(const char *text, int letter);
HIDDEN char *strrchr(const char *text, int letter);
HIDDEN char *strstr(const char *text, const char *part);

typedef uint64_t word __attribute__((may_alias, aligned(1)));
typedef unsigned char block __attribute__((vector_size(16), may_alias, aligned(1)));
typedef uint64_t block_halves __attribute__((vector_size(16)));

AS_WRITTEN void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    unsigned char *out = to;
    const unsigned char *in = from;

    if (size >= sizeof(block)) {
        size_t last = size - sizeof(block);
        for (size_t i = 0; i < last; i += sizeof(block))
            *(block *)(out + i) = *(const block *)(in + i);
        *(block *)(out + last) = *(const block *)(in + last);
    } else if (size >= sizeof(word)) {
        size_t last = size - sizeof(word);
        *(word *)out = *(const word *)in;
        *(word *)(out + last) = *(const word *)(in + last);
    } else {
        for (size_t i = 0; i < size; i++)
            out[i] = in[i];
    }
    return to;
}

AS_WRITTEN void *memmove(void *to, const void *from, size_t size)
{
    unsigned char *out = to;
    const unsigned char *in = from;

    if ((uintptr_t)out <= (uintptr_t)in) {
        for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word), in += sizeof(word))
            *(word *)out = *(const word *)in;
        while (size--)
            *out++ = *in++;
        return to;
    }
    for (; size >= sizeof(word); size -= sizeof(word))
        *(word *)(out + size - sizeof(word)) = *(const word *)(in + size - sizeof(word));
    while (size--)
        out[size] = in[size];
    return to;
}

AS_WRITTEN void *memset(void *to, int byte, size_t size)
{
    unsigned char *out = to;

    if (size < sizeof(block)) {
        for (size_t i = 0; i < size; i++)
            out[i] = (unsigned char)byte;
        return to;
    }
    block pattern = (block){0} + (unsigned char)byte;
    size_t last = size - sizeof(block);
    for (size_t i = 0; i < last; i += sizeof(block))
        *(block *)(out + i) = pattern;
    *(block *)(out + last) = pattern;
    return to;
}

AS_WRITTEN int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left;
    const unsigned char *b = right;
    size_t i = 0;

    for (; size - i >= 2 * sizeof(block); i += 2 * sizeof(block)) {
        const block *x = (const block *)(a + i), *y = (const block *)(b + i);
        block_halves differences = (block_halves)((x[0] ^ y[0]) | (x[1] ^ y[1]));
        if (differences[0] | differences[1])
            break;
    }
    while (size - i >= sizeof(word) && *(const word *)(a + i) == *(const word *)(b + i))
        i += sizeof(word);
    for (; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

/* clang calls this for a memcmp that is only tested against zero. */
AS_WRITTEN int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

AS_WRITTEN void *memchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size > 0; at++, size--)
        if (*at == (unsigned char)byte)
            return (void *)(uintptr_t)at;
    return NULL;
}

AS_WRITTEN size_t strlen(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

AS_WRITTEN size_t strnlen(const char *text, size_t limit)
{
    size_t length = 0;

    while (length < limit && text[length])
        length++;
    return length;
}

AS_WRITTEN int strcmp(const char *left, const char *right)
{
    size_t i = 0;

    while (left[i] && left[i] == right[i])
        i++;
    return (unsigned char)left[i] - (unsigned char)right[i];
}

AS_WRITTEN int strncmp(const char *left, const char *right, size_t limit)
{
    for (size_t i = 0; i < limit; i++)
        if (left[i] != right[i] || !left[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    return 0;
}

AS_WRITTEN char *strchr(const char *text, int letter)
{
    for (; *text != (char)letter; text++)
        if (!*text)
            return NULL;
    return (char *)(uintptr_t)text;
}

AS_WRITTEN char *strrchr(const char *text, int letter)
{
    const char *last = NULL;

    do {
        if (*text == (char)letter)
            last = text;
    } while (*text++);
    return (char *)(uintptr_t)last;
}

AS_WRITTEN char *strstr(const char *text, const char *part)
{
    size_t length = strlen(part);

    for (; length && (*text != *part || strncmp(text, part, length) != 0); text++)
        if (!*text)
            return NULL;
    return (char *)(uintptr_t)text;
}
