/*
 * Puts symbols.h and executable.h within reach of scenario tests.
 *
 *   symbolize PATH BUILD-ID|SIZE:MTIME elf|mach-o < QUESTIONS
 *
 * A question is a line: "frames|function|data|type HEX", "export|import FILE" or "obstacle -".
 * Each gets a line of tab-separated fields; the warnings go to stderr.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "symbols/loadable.h"
#include "symbols/symbols.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static struct record_module parse_module(const char *identity, const char *format)
{
    struct record_module module = {.head.flags = strcmp(format, "mach-o") ? 0 : MODULE_MACH_O};
    if (strchr(identity, ':')) {
        module.file_size = strtoull(identity, NULL, 10);
        module.file_mtime = strtoull(strchr(identity, ':') + 1, NULL, 10);
        return module;
    }
    for (; strlen(identity) >= 2 && module.build_id_size < RECORD_BUILD_ID_BYTES; identity += 2) {
        char digits[] = {identity[0], identity[1], '\0'};
        module.build_id[module.build_id_size++] = (uint8_t)strtoul(digits, NULL, 16);
    }
    return module;
}

static void print_frames(struct symbol_file *file, uint64_t address)
{
    size_t count;
    const struct frame *frames = symbols_frames(file, address, &count);
    for (size_t i = 0; i < count; i++)
        printf("%s%s\t%s\t%u\t%d", i ? "\t" : "", or_dash(frames[i].function),
               or_dash(frames[i].file), frames[i].line, frames[i].is_user);
}

static void print_data(const struct data_symbol *data)
{
    if (data)
        printf("%s\t%" PRIu64 "\t%" PRIu64, data->name, data->offset, data->size);
    else
        printf("-");
}

static void export_to(const struct symbols *symbols, const char *path)
{
    FILE *out = fopen(path, "w");
    char *text = symbols_export(symbols);
    if (!out || fputs(text, out) < 0 || fclose(out) != 0)
        abort();
    free(text);
}

static void import_from(struct symbols *symbols, const char *path)
{
    FILE *in = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    struct error error;
    ssize_t size = in ? getline(&text, &room, in) : -1;
    if (size < 0 || fclose(in) != 0)
        abort();
    printf("%s", symbols_import(symbols, text, (size_t)size, &error) ? "ok" : error.message);
    free(text);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct symbols *symbols = symbols_new();
    struct record_module module = parse_module(argv[2], argv[3]);
    struct symbol_file *file = symbols_file(symbols, &module, argv[1], CPU_UNKNOWN);
    char verb[16], word[4096];
    while (scanf("%15s %4095s", verb, word) == 2) {
        uint64_t address = strtoull(word, NULL, 16);
        if (strcmp(verb, "frames") == 0)
            print_frames(file, address);
        else if (strcmp(verb, "function") == 0)
            printf("%s", or_dash(symbols_function(file, address)));
        else if (strcmp(verb, "data") == 0)
            print_data(symbols_data(file, address));
        else if (strcmp(verb, "type") == 0)
            printf("%s", or_dash(symbols_data_type(file, address)));
        else if (strcmp(verb, "export") == 0)
            export_to(symbols, word);
        else if (strcmp(verb, "import") == 0)
            import_from(symbols, word);
        else
            printf("%s", or_dash(executable_obstacle(argv[1])));
        printf("\n");
    }
    size_t count;
    const char *const *warnings = symbols_warnings(symbols, &count);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "%s\n", warnings[i]);
    symbols_free(symbols);
    return 0;
}
