/* Opening files when an answer is needed, and closing programs so that memory follows the largest.
 */
#include <inttypes.h>
#include <string.h>

#include "symbols/cache.h"
#include "symbols/symbols.h"
#include "trace/hash.h"

void symbols_set_kept_doctests(struct symbols *symbols, const char *folder)
{
    symbols->kept_doctests = arena_text(&symbols->arena, folder);
}

static struct module_identity module_on_disk(const struct symbol_file *file)
{
    struct module_identity module = file->module;
    struct symbols *symbols = file->symbols;
    if (symbols->kept_doctests && is_doctest_binary(module.path))
        module.path = arena_format(&symbols->arena, "%s/%" PRIu64, symbols->kept_doctests,
                                   hash_text(module.path));
    return module;
}

/* The kernel's own module, the libraries in Apple's shared cache, and doctests. */
static bool has_no_lasting_file(const struct module_identity *module)
{
    if (is_doctest_binary(module->path))
        return true;
    if (module->flags & MODULE_MACH_O)
        return starts_with(module->path, "/usr/lib/") || starts_with(module->path, "/System/");
    const char *base = path_base(module->path);
    return starts_with(base, "linux-vdso") || starts_with(base, "linux-gate");
}

static void warn_once(struct symbol_file *file, const char *cause)
{
    struct symbols *symbols = file->symbols;
    const char *path = file->module.path;
    void **place = map_place(&symbols->warned, path, strlen(path));
    if (*place)
        return;
    *place = arena_format(&symbols->arena,
                          "%s %s, so its addresses have no names; record again, or keep the names "
                          "with `envrace pack` right after recording",
                          path, cause);
    VEC_PUSH(symbols->warnings, *place);
}

static bool has_rust_runtime(const struct symbol_table *table)
{
    VEC_EACH (function, table->functions.all) {
        const char *name = function->value;
        if (starts_with(name, "rust_eh_personality") || starts_with(name, "_ZN3std2rt10lang_start"))
            return true;
    }
    return false;
}

void cache_close(struct symbol_file *file)
{
    if (file->object)
        object_close(file->object);
    ranges_free(&file->table.functions);
    ranges_free(&file->table.statics);
    file->object = NULL;
    file->table = (struct symbol_table){0};
}

static size_t functions_in(const struct symbol_file *file)
{
    return file->table.functions.all.count + 1;
}

/* Twice the largest leaves room for a test binary's children. Libraries stay, as all use them. */
static void close_older_programs(struct symbols *symbols, struct symbol_file *used)
{
    if (functions_in(used) > symbols->most_functions)
        symbols->most_functions = functions_in(used);
    size_t functions = functions_in(used), kept = 0;
    VEC_EACH (file, symbols->open_programs)
        functions += *file == used ? 0 : functions_in(*file);
    VEC_EACH (file, symbols->open_programs) {
        if (*file == used)
            continue;
        if (functions > 2 * symbols->most_functions) {
            functions -= functions_in(*file);
            cache_close(*file);
        } else {
            symbols->open_programs.items[kept++] = *file;
        }
    }
    symbols->open_programs.count = kept;
    VEC_PUSH(symbols->open_programs, used);
}

bool cache_has_lines(struct symbol_file *file)
{
    struct symbol_table table = {0};
    struct module_identity module = module_on_disk(file);
    struct object *object = object_open(&module, &table, &(struct error){0});
    bool has_lines = object && object_has_lines(object);
    if (object)
        object_close(object);
    ranges_free(&table.functions);
    ranges_free(&table.statics);
    return has_lines;
}

static bool open_file(struct symbol_file *file, bool warns)
{
    if (!file->object && !file->is_missing) {
        struct error error = {0};
        struct module_identity module = module_on_disk(file);
        file->object = object_open(&module, &file->table, &error);
        file->is_missing = !file->object && warns;
        if (file->object)
            file->is_rust = has_rust_runtime(&file->table);
        else if (warns && !has_no_lasting_file(&file->module))
            warn_once(file, error.message);
    }
    if (file->object && file->module.flags & MODULE_MAIN)
        close_older_programs(file->symbols, file);
    return file->object != NULL;
}

bool cache_open(struct symbol_file *file)
{
    return open_file(file, true);
}

bool cache_open_quietly(struct symbol_file *file)
{
    return open_file(file, false);
}
