#include "symbols/cache.h"

#include <demangle.h>
#include <setjmp.h>
#include <string.h>

/* Back references let a short symbol stand for an enormous name. */
enum {
    NAME_MAX_BYTES = 4096
};

struct name_buffer {
    jmp_buf full;
    size_t length;
    char text[NAME_MAX_BYTES + 1];
};

static void append(const char *piece, size_t size, void *context)
{
    struct name_buffer *buffer = context;
    size_t room = NAME_MAX_BYTES - buffer->length;
    if (size == 0)
        return; /* PIECE may then be NULL */
    memcpy(buffer->text + buffer->length, piece, size < room ? size : room);
    buffer->length += size < room ? size : room;
    if (size > room)
        longjmp(buffer->full, 1);
}

/* Rust goes first, because its legacy symbols are valid C++ that ends in a hash. C++ names come
 * without parameters and return types, so that they begin with their namespace. */
static bool demangle_into(const char *name, struct name_buffer *buffer)
{
    if (setjmp(buffer->full)) {
        memcpy(buffer->text + NAME_MAX_BYTES - 3, "...", 4);
        return true;
    }
    if (rust_demangle_callback(name, DMGL_NO_OPTS, append, buffer))
        return true;
    buffer->length = 0;
    return cplus_demangle_v3_callback(name, DMGL_ANSI, append, buffer) != 0;
}

char *demangle(const char *name)
{
    if (starts_with(name, "__Z") || starts_with(name, "__R"))
        name++; /* Mach-O's extra underscore */
    if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
        return NULL;
    struct name_buffer *buffer = must_allocate(1, sizeof *buffer);
    char *result = demangle_into(name, buffer) && buffer->length
                       ? must_format("%.*s", (int)buffer->length, buffer->text)
                       : NULL;
    free(buffer);
    return result;
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

size_t symbol_stem_length(const char *symbol)
{
    static const char *const suffixes[] = {".llvm.",     ".constprop.", ".isra.", ".part.",
                                           ".lto_priv.", ".cold.",      "@"};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *found = strstr(symbol, suffixes[i]);
        if (found && found > symbol && (size_t)(found - symbol) < length)
            length = (size_t)(found - symbol);
    }

    /* C numbers a function's statics, and LLVM the pieces of a Rust one; Go's "main.init.0" is
     * a name of its own. */
    const char *dot = strrchr(symbol, '.');
    if (!dot || dot == symbol || (size_t)(dot - symbol) > length)
        return length;
    bool is_piece = is_number(dot + 1) && (dot == strchr(symbol, '.') || symbol[0] == '_');
    bool is_variant = strcmp(dot, ".cold") == 0 || strcmp(dot, ".abi0") == 0;
    return is_piece || is_variant ? (size_t)(dot - symbol) : length;
}
