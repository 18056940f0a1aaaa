/* Scripts, ELF headers and Mach-O symbol tables. */
#include "fuzz.h"
#include "symbols/loadable.h"
#include "symbols/macho.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_file race = fuzz_file_new(data, size);
    struct symbol_table table = {0};
    struct error error;

    executable_obstacle(race.path);

    /* A Mach-O file is read only if it has the recorded UUID: here, sixteen bytes of 'U'. */
    struct module_identity module = {
        .path = race.path, .cpu = CPU_AARCH64, .flags = MODULE_MACH_O, .build_id_size = 16};
    memset(module.build_id, 'U', module.build_id_size);
    macho_close(macho_open(&module, &table, &error));
    ranges_free(&table.functions);
    ranges_free(&table.statics);
    fuzz_file_free(&race);
    return 0;
}
