#include "symbols/demangler.h"

#include <demangle.h>
#include <setjmp.h>
#include <string.h>

#include "base/base.h"

struct name_buffer {
    jmp_buf full;
    size_t length;
    char text[DEMANGLED_MAX_BYTES + 1];
};

static void append(const char *piece, size_t size, void *context)
{
    struct name_buffer *buffer = context;
    size_t room = DEMANGLED_MAX_BYTES - buffer->length;
    if (size == 0)
        return; /* PIECE may then be NULL */
    memcpy(buffer->text + buffer->length, piece, size < room ? size : room);
    buffer->length += size < room ? size : room;
    if (size > room)
        longjmp(buffer->full, 1);
}

/* Rust goes first, because its legacy symbols are valid C++ that ends in a hash. */
static bool demangle_into(const char *name, struct name_buffer *buffer)
{
    if (setjmp(buffer->full)) {
        memcpy(buffer->text + DEMANGLED_MAX_BYTES - 3, "...", 4);
        return true;
    }
    if (rust_demangle_callback(name, DMGL_NO_OPTS, append, buffer))
        return true;
    buffer->length = 0;
    return cplus_demangle_v3_callback(name, DMGL_ANSI, append, buffer) != 0;
}

char *demangler_run(const char *name)
{
    struct name_buffer *buffer = must_allocate(1, sizeof *buffer);
    char *result = demangle_into(name, buffer) && buffer->length
                       ? must_format("%.*s", (int)buffer->length, buffer->text)
                       : NULL;
    free(buffer);
    return result;
}
