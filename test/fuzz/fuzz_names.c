/* A line of atos's output, and a symbol's mangled name. */
#include "fuzz.h"
#include "symbols/atos.h"
#include "symbols/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = fuzz_text(data, size);
    struct symbols *symbols = symbols_new();
    struct arena arena = {0};
    struct source_frame frame = {0};

    if (atos_parse(line, &arena, &frame))
        fuzz_require(frame.name || frame.linkage_name);
    fuzz_require(symbols_demangle(symbols, line) != NULL);
    arena_free(&arena);
    symbols_free(symbols);
    free(line);
    return 0;
}
