#include "symbols/symbols.h"

#include <string.h>

#include "symbols/cache.h"

enum {
    MOST_BYPASSES = 64
};

struct symbols *symbols_new(void)
{
    return must_allocate(1, sizeof(struct symbols));
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->files.count; i++) {
        struct symbol_file *file = symbols->files.items[i];
        cache_close(file);
        map_free(&file->answer_by_question);
        VEC_FREE(file->answers);
    }
    VEC_FREE(symbols->files);
    VEC_FREE(symbols->open_programs);
    VEC_FREE(symbols->warnings);
    VEC_FREE(symbols->workspaces);
    map_free(&symbols->file_by_identity);
    map_free(&symbols->demangled);
    map_free(&symbols->warned);
    map_free(&symbols->texts);
    arena_free(&symbols->arena);
    free(symbols);
}

void symbols_add_workspace(struct symbols *symbols, const char *folder)
{
    VEC_EACH (known, symbols->workspaces)
        if (strcmp(*known, folder) == 0)
            return;
    VEC_PUSH(symbols->workspaces, arena_text(&symbols->arena, folder));
}

struct symbol_file *cache_file(struct symbols *symbols, const struct module_identity *module)
{
    uint64_t numbers[] = {module->cpu, module->flags & MODULE_MACH_O, module->file_size,
                          module->file_mtime, module->build_id_size};
    size_t path_size = strlen(module->path) + 1;
    size_t size = sizeof numbers + module->build_id_size + path_size;
    char *key = must_allocate(size, 1);
    memcpy(key, numbers, sizeof numbers);
    memcpy(key + sizeof numbers, module->build_id, module->build_id_size);
    memcpy(key + size - path_size, module->path, path_size);
    void **place = map_place(&symbols->file_by_identity, key, size);
    free(key);

    if (!*place) {
        struct symbol_file *file = arena_allocate(&symbols->arena, 1, sizeof *file);
        file->symbols = symbols;
        file->module = *module;
        file->module.path = arena_text(&symbols->arena, module->path);
        VEC_PUSH(symbols->files, file);
        *place = file;
    }
    struct symbol_file *file = *place;
    file->module.flags |= module->flags;
    return file;
}

struct symbol_file *symbols_file(struct symbols *symbols, const struct record_module *module,
                                 const char *path, enum cpu_kind cpu)
{
    struct module_identity identity = {.path = path, .cpu = cpu, .flags = module->head.flags};
    identity.build_id_size = module->build_id_size < RECORD_BUILD_ID_BYTES
                                 ? (size_t)module->build_id_size
                                 : RECORD_BUILD_ID_BYTES;
    memcpy(identity.build_id, module->build_id, identity.build_id_size);
    if (!identity.build_id_size) {
        identity.file_size = module->file_size;
        identity.file_mtime = module->file_mtime;
    }
    return cache_file(symbols, &identity);
}

struct answer *cache_answer(struct symbol_file *file, enum question question, uint64_t address,
                            bool *is_new)
{
    uint64_t key[] = {question, address};
    void **place = map_place(&file->answer_by_question, key, sizeof key);
    *is_new = !*place;
    if (*is_new) {
        struct answer *answer = arena_allocate(&file->symbols->arena, 1, sizeof *answer);
        answer->question = question;
        answer->address = address;
        VEC_PUSH(file->answers, answer);
        *place = answer;
    }
    return *place;
}

/* MUST_LOOK is set if the answer is new and the file is there to give it. */
static struct answer *ask(struct symbol_file *file, enum question question, uint64_t address,
                          bool *must_look)
{
    bool is_new;
    struct answer *answer = cache_answer(file, question, address, &is_new);
    if (is_new)
        answer->is_placeholder = !cache_open(file);
    *must_look = is_new && !answer->is_placeholder;
    return answer;
}

/* An object's own strings go when it is closed. */
static const char *lasting_text(struct symbols *symbols, const char *text)
{
    if (!text)
        return NULL;
    void **place = map_place(&symbols->texts, text, strlen(text));
    if (!*place)
        *place = arena_text(&symbols->arena, text);
    return *place;
}

static const char *readable_name(struct symbols *symbols, const char *symbol)
{
    void **place = map_place(&symbols->demangled, symbol, strlen(symbol));
    if (!*place) {
        char *stem = must_format("%.*s", (int)symbol_stem_length(symbol), symbol);
        char *demangled = demangle(stem);
        *place = arena_text(&symbols->arena, demangled ? demangled : stem);
        free(demangled);
        free(stem);
    }
    return *place;
}

const char *symbols_demangle(struct symbols *symbols, const char *name)
{
    const char *readable = readable_name(symbols, name);
    return strcmp(readable, name) == 0 ? name : readable;
}

static const char *table_function(struct symbol_file *file, uint64_t address)
{
    const struct range *function = ranges_find(&file->table.functions, address);
    return function ? readable_name(file->symbols, function->value) : NULL;
}

/*
 * A linkage name goes with the source line even where identical functions were merged. Failing
 * that, the symbol table has the public name of what glibc's debug information calls __GI_mktime.
 */
static const char *function_of(struct symbol_file *file, const struct source_frame *source,
                               const struct frame *frame)
{
    if (source->linkage_name)
        return readable_name(file->symbols, source->linkage_name);
    const char *name = frame->inlined ? NULL : table_function(file, frame->address);
    return name ? name : lasting_text(file->symbols, source->name);
}

const struct frame *symbols_frames(struct symbol_file *file, uint64_t address, size_t *count)
{
    bool must_look;
    struct answer *answer = ask(file, ASK_FRAMES, address, &must_look);
    if (!answer->frames) {
        struct source_frames sources = {0};
        if (must_look)
            object_frames(file->object, address, &sources);
        if (!sources.list.count)
            VEC_PUSH(sources.list, (struct source_frame){0});

        size_t total = sources.list.count;
        struct frame *frames = arena_allocate(&file->symbols->arena, total, sizeof *frames);
        for (size_t i = 0; i < total; i++) {
            const struct source_frame *source = &sources.list.items[i];
            frames[i] = (struct frame){.file = lasting_text(file->symbols, source->file),
                                       .line = source->line,
                                       .column = source->column,
                                       .module = file->module.path,
                                       .address = address,
                                       .inlined = i + 1 < total};
            frames[i].function = function_of(file, source, &frames[i]);
            frames[i].is_user =
                frame_is_users(file->symbols, &frames[i], file->module.flags, file->is_rust);
        }
        VEC_FREE(sources.list);
        answer->frames = frames;
        answer->frame_count = total;
    }
    *count = answer->frame_count;
    return answer->frames;
}

const char *symbols_function(struct symbol_file *file, uint64_t address)
{
    bool must_look;
    struct answer *answer = ask(file, ASK_FUNCTION, address, &must_look);
    if (must_look)
        answer->text = table_function(file, address);
    return answer->text;
}

const struct data_symbol *symbols_data(struct symbol_file *file, uint64_t address)
{
    bool must_look;
    struct answer *answer = ask(file, ASK_DATA, address, &must_look);
    const struct range *found = must_look ? ranges_find(&file->table.statics, address) : NULL;
    if (found)
        answer->data = (struct data_symbol){readable_name(file->symbols, found->value),
                                            address - found->start, found->end - found->start};
    return answer->data.name ? &answer->data : NULL;
}

const char *symbols_data_type(struct symbol_file *file, uint64_t address)
{
    bool must_look;
    struct answer *answer = ask(file, ASK_DATA_TYPE, address, &must_look);
    const struct range *found = must_look ? ranges_find(&file->table.statics, address) : NULL;
    if (found && found->start == address)
        answer->text = lasting_text(
            file->symbols,
            object_static_type(file->object, address, readable_name(file->symbols, found->value)));
    return answer->text;
}

static bool is_of_rusts_std(const char *function)
{
    return function && (starts_with(function, "std::") || starts_with(function, "<std::"));
}

/*
 * NULL for code that hides nothing: Rust's std, whose uses are seen; a sanitizer; and rustix's
 * wrappers for any number, for which rustix_function() answers.
 */
static const char *bypassing_function(struct symbol_file *file, uint64_t address)
{
    size_t count;
    const char *function = table_function(file, address);
    if (function &&
        text_is_one_of(function,
                       "__sanitizer* __asan* __tsan* __lsan* __interceptor_* "
                       "___interceptor_* rustix::backend::arch::* rustix::backend::vdso*"))
        return NULL;
    if (file->is_rust && function &&
        (is_of_rusts_std(function) ||
         is_of_rusts_std(symbols_frames(file, address, &count)->function)))
        return NULL;
    return function ? function : "";
}

/* Unoptimised, it passes a call's number from function to function, where no search finds it. */
static const char *rustix_function(struct symbol_file *file)
{
    VEC_EACH (function, file->table.functions.all) {
        const char *name = function->value;
        if (strstr(name, "6rustix") && strstr(name, "2fs8syscalls"))
            return readable_name(file->symbols, name);
    }
    return NULL;
}

static const char *find_bypasses(struct symbol_file *file, enum bypass kind)
{
    struct machine_code code = {0};
    address_list found = {0};
    const char *text = NULL, *latest = NULL;
    bool is_searched = object_code(file->object, &code) && machine_code_find(&code, kind, &found);
    for (size_t i = 0, lines = 0; i < found.count && lines < MOST_BYPASSES; i++) {
        const char *function = bypassing_function(file, found.items[i]);
        if (!function || function == latest)
            continue;
        text = arena_format(&file->symbols->arena, "%s%s\n", text ? text : "", function);
        latest = function;
        lines++;
    }
    VEC_FREE(found);
    machine_code_free(&code);
    if (!text && kind == BYPASS_SYSTEM_CALL && file->is_rust)
        text = rustix_function(file);
    return text || is_searched ? text : BYPASSES_UNKNOWN;
}

const char *symbols_bypasses(struct symbol_file *file, enum bypass kind)
{
    if (file->module.flags & MODULE_LIBC || module_hides_nothing(&file->module))
        return NULL;
    bool is_new;
    struct answer *answer = cache_answer(file, ASK_BYPASSES, kind, &is_new);
    if (is_new) {
        answer->is_placeholder = !cache_open_quietly(file);
        answer->text = answer->is_placeholder ? BYPASSES_UNKNOWN : find_bypasses(file, kind);
    }
    return answer->text;
}

const char *symbols_frame_owner(struct symbol_file *file, uint64_t address)
{
    bool must_look;
    struct answer *answer = ask(file, ASK_FRAME_OWNER, address, &must_look);
    const char *name = must_look ? object_frame_owner(file->object, address) : NULL;
    if (name)
        answer->text = readable_name(file->symbols, name);
    return answer->text;
}

const char *const *symbols_warnings(const struct symbols *symbols, size_t *count)
{
    *count = symbols->warnings.count;
    return symbols->warnings.items;
}
