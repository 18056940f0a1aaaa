#include "symbols/cache.h"

#include <string.h>

#include "symbols/demangler.h"

char *demangle(const char *name)
{
    if (starts_with(name, "__Z") || starts_with(name, "__R"))
        name++; /* Mach-O's extra underscore */
    if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
        return NULL;
    return demangler_run(name);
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
