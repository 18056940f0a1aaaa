/* Stored symbols: whatever is accepted must be accepted again after a round trip. */
#include "fuzz.h"
#include "symbols/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct symbols *symbols = symbols_new();
    struct error error;

    if (symbols_import(symbols, (const char *)data, size, &error)) {
        char *exported = symbols_export(symbols);
        fuzz_require(symbols_import(symbols, exported, strlen(exported), &error));
        free(exported);
    }
    symbols_free(symbols);
    return 0;
}
