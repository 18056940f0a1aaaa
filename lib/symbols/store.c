/*
 * The cache as JSON, which is stored in a trace:
 *
 *   {"version": 1, "strings": [text...], "files": [
 *     [path, cpu, flags, size, mtime, [build ID bytes], [[question, address, ...]...]]...]}
 *
 * Text is an index into "strings" plus one, or 0 for none. Names may hold any bytes, so each byte
 * is stored as the code point of that number. After the address come:
 *
 *   ASK_FRAMES                   [[function, file, line, column, is_user]...]
 *   ASK_DATA                     [name, offset, size]
 *   any other                    text
 */
#include "symbols/cache.h"

#include <limits.h>
#include <string.h>

#include "base/json_bytes.h"
#include "symbols/symbols.h"

enum {
    STORE_VERSION = 1,
    MAX_INLINED_FRAMES = 1024
};

struct writer {
    json_t *strings;
    struct map number_by_text;
    struct arena numbers;
};

static json_int_t text_number(struct writer *writer, const char *text)
{
    if (!text)
        return 0;
    void **place = map_place(&writer->number_by_text, text, strlen(text));
    if (!*place) {
        json_array_append_new(writer->strings, json_of_bytes(text));
        json_int_t number = (json_int_t)json_array_size(writer->strings);
        *place = arena_copy(&writer->numbers, &number, 1, sizeof number);
    }
    return *(json_int_t *)*place;
}

static json_t *write_value(struct writer *writer, const struct answer *answer)
{
    if (answer->question == ASK_DATA)
        return json_pack("[III]", text_number(writer, answer->data.name),
                         (json_int_t)answer->data.offset, (json_int_t)answer->data.size);
    if (answer->question != ASK_FRAMES)
        return json_integer(text_number(writer, answer->text));

    json_t *frames = json_array();
    for (size_t i = 0; i < answer->frame_count; i++) {
        const struct frame *frame = &answer->frames[i];
        json_int_t function = text_number(writer, frame->function);
        json_array_append_new(
            frames, json_pack("[IIIIb]", function, text_number(writer, frame->file),
                              (json_int_t)frame->line, (json_int_t)frame->column, frame->is_user));
    }
    return frames;
}

static void write_file(struct writer *writer, const struct symbol_file *file, json_t *files)
{
    json_t *answers = json_array();
    for (size_t i = 0; i < file->answers.count; i++) {
        const struct answer *answer = file->answers.items[i];
        if (!answer->is_placeholder)
            json_array_append_new(answers, json_pack("[iIo]", (int)answer->question,
                                                     (json_int_t)answer->address,
                                                     write_value(writer, answer)));
    }
    if (!json_array_size(answers)) {
        json_decref(answers);
        return;
    }
    const struct module_identity *module = &file->module;
    json_t *build_id = json_array();
    for (size_t i = 0; i < module->build_id_size; i++)
        json_array_append_new(build_id, json_integer(module->build_id[i]));
    json_array_append_new(files, json_pack("[IiiIIoo]", text_number(writer, module->path),
                                           (int)module->cpu, (int)module->flags,
                                           (json_int_t)module->file_size,
                                           (json_int_t)module->file_mtime, build_id, answers));
}

char *symbols_export(const struct symbols *symbols)
{
    struct writer writer = {.strings = json_array()};
    json_t *files = json_array();
    for (size_t i = 0; i < symbols->files.count; i++)
        write_file(&writer, symbols->files.items[i], files);
    json_t *root =
        json_pack("{sisoso}", "version", STORE_VERSION, "strings", writer.strings, "files", files);
    char *dumped = json_dumps(root, JSON_COMPACT), *text = dumped ? dumped : must_copy("");
    json_decref(root);
    map_free(&writer.number_by_text);
    arena_free(&writer.numbers);
    return text;
}

struct loader {
    struct symbols *symbols;
    VEC(const char *) strings;
    bool is_trial;
};

static bool read_string(struct loader *loader, const json_t *string)
{
    VEC_PUSH(loader->strings, bytes_of_json(&loader->symbols->arena, string));
    return VEC_LAST(loader->strings);
}

static bool read_text(const struct loader *loader, json_int_t number, const char **text)
{
    if (number < 0 || (uint64_t)number > loader->strings.count)
        return false;
    *text = number ? loader->strings.items[number - 1] : NULL;
    return true;
}

static bool read_frames(struct loader *loader, const struct symbol_file *file, json_t *list,
                        struct answer *answer)
{
    size_t count = json_array_size(list);
    if (!count || count > MAX_INLINED_FRAMES)
        return false;
    struct frame *frames = arena_allocate(&loader->symbols->arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        json_int_t function, source, line, column;
        int is_user;
        if (json_unpack(json_array_get(list, i), "[IIIIb!]", &function, &source, &line, &column,
                        &is_user) != 0 ||
            line < 0 || line > UINT_MAX || column < 0 || column > UINT_MAX)
            return false;
        frames[i] = (struct frame){.line = (unsigned)line,
                                   .column = (unsigned)column,
                                   .module = file->module.path,
                                   .address = answer->address,
                                   .inlined = i + 1 < count,
                                   .is_user = is_user};
        if (!read_text(loader, function, &frames[i].function) ||
            !read_text(loader, source, &frames[i].file))
            return false;
    }
    answer->frames = frames;
    answer->frame_count = count;
    return true;
}

static bool read_value(struct loader *loader, const struct symbol_file *file, json_t *value,
                       struct answer *answer)
{
    if (answer->question == ASK_FRAMES)
        return read_frames(loader, file, value, answer);
    if (answer->question != ASK_DATA)
        return json_is_integer(value) &&
               read_text(loader, json_integer_value(value), &answer->text);
    json_int_t name, offset, size;
    if (json_unpack(value, "[III!]", &name, &offset, &size) != 0)
        return false;
    answer->data.offset = (uint64_t)offset;
    answer->data.size = (uint64_t)size;
    return read_text(loader, name, &answer->data.name);
}

static bool read_answer(struct loader *loader, struct symbol_file *file, json_t *stored)
{
    json_int_t question, address;
    json_t *value;
    if (json_unpack(stored, "[IIo!]", &question, &address, &value) != 0 || question < 0 ||
        question >= QUESTION_END)
        return false;
    struct answer answer = {.question = (enum question)question, .address = (uint64_t)address};
    if (!read_value(loader, file, value, &answer))
        return false;
    bool is_new;
    struct answer *kept = cache_answer(file, answer.question, answer.address, &is_new);
    if (is_new || kept->is_placeholder)
        *kept = answer;
    return true;
}

/* Whether ANSWERS name frames, and none with a source file. */
static bool lack_lines(const json_t *answers)
{
    bool has_frames = false;
    for (size_t i = 0; i < json_array_size(answers); i++) {
        const json_t *answer = json_array_get(answers, i), *frames = json_array_get(answer, 2);
        if (json_integer_value(json_array_get(answer, 0)) != ASK_FRAMES)
            continue;
        if (json_integer_value(json_array_get(json_array_get(frames, 0), 1)))
            return false;
        has_frames = true;
    }
    return has_frames;
}

static bool read_file(struct loader *loader, json_t *stored)
{
    json_int_t path, cpu, flags, size, mtime;
    json_t *build_id, *answers;
    struct module_identity module = {0};
    if (json_unpack(stored, "[IIIIIoo!]", &path, &cpu, &flags, &size, &mtime, &build_id,
                    &answers) != 0 ||
        !read_text(loader, path, &module.path) || !module.path || cpu < 0 || cpu > UINT16_MAX ||
        json_array_size(build_id) > RECORD_BUILD_ID_BYTES || !json_is_array(answers))
        return false;
    module.cpu = (enum cpu_kind)cpu;
    module.flags = (uint16_t)flags;
    module.file_size = (uint64_t)size;
    module.file_mtime = (uint64_t)mtime;
    module.build_id_size = json_array_size(build_id);
    for (size_t i = 0; i < module.build_id_size; i++)
        module.build_id[i] = (uint8_t)json_integer_value(json_array_get(build_id, i));

    struct symbol_file *file = cache_file(loader->symbols, &module);
    /* It was packed where its debug file was not to be had. */
    if (!loader->is_trial && !(module.flags & MODULE_LIBC) && lack_lines(answers) &&
        cache_has_lines(file))
        return true;
    for (size_t i = 0; i < json_array_size(answers); i++) {
        if (!read_answer(loader, file, json_array_get(answers, i)))
            return false;
    }
    return true;
}

static bool read_root(struct symbols *symbols, const json_t *root, bool is_trial)
{
    struct loader loader = {.symbols = symbols, .is_trial = is_trial};
    json_t *strings = json_object_get(root, "strings");
    json_t *files = json_object_get(root, "files");
    bool ok = json_is_array(strings) && json_is_array(files);
    for (size_t i = 0; ok && i < json_array_size(strings); i++)
        ok = read_string(&loader, json_array_get(strings, i));
    for (size_t i = 0; ok && i < json_array_size(files); i++)
        ok = read_file(&loader, json_array_get(files, i));
    VEC_FREE(loader.strings);
    return ok;
}

/* A trial on a scratch cache comes first, so that damaged text leaves nothing behind. */
static bool is_sound(const json_t *root)
{
    struct symbols *trial = symbols_new();
    bool ok = read_root(trial, root, true);
    symbols_free(trial);
    return ok;
}

bool symbols_import(struct symbols *symbols, const char *text, size_t size, struct error *error)
{
    json_t *root = json_loadb(text, size, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    bool ok = version == STORE_VERSION && is_sound(root) && read_root(symbols, root, false);
    json_decref(root);
    if (version > STORE_VERSION)
        return error_set(error, "the stored symbols were written by a newer envrace");
    return ok || error_set(error, "the stored symbols are damaged");
}
