#include "symbols/atos.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "symbols/coprocess.h"
#include "symbols/cxxfilt.h"

enum {
    MAX_LINES_PER_ADDRESS = 1024
};

/* An address in no function, which atos repeats. It marks the end of the answer before it. */
#define END_MARK UINT64_C(0x1)

struct atos {
    struct coprocess *process; /* NULL once atos has failed */
    struct arena strings;
};

/* TEXT is what stands between the last parentheses: "file:line" or "file:line:column". */
static void parse_position(char *text, struct source_frame *frame)
{
    unsigned numbers[2];
    size_t count = 0;
    for (char *colon; count < COUNT_OF(numbers) && (colon = strrchr(text, ':'));) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (!digits || digits > 9 || colon[1 + digits])
            break;
        numbers[count++] = (unsigned)strtoul(colon + 1, NULL, 10);
        *colon = '\0';
    }
    if (!count || !*text || strstr(text, "<compiler-generated>"))
        return;
    frame->file = text;
    frame->line = numbers[count - 1];
    frame->column = count == 2 ? numbers[0] : 0;
}

/* atos half demangles Rust's legacy symbols: it keeps the escapes and the hash. */
static char *mangle_legacy_rust(const char *name, struct arena *arena)
{
    if (!cxxfilt_rust_hash(name))
        return NULL;
    size_t room = 2 * strlen(name) + 8;
    char *mangled = arena_allocate(arena, room, 1);
    int used = snprintf(mangled, room, "_ZN");
    for (const char *part = name, *end; part; part = end ? end + 2 : NULL) {
        end = strstr(part, "::");
        int size = (int)(end ? (size_t)(end - part) : strlen(part));
        used += snprintf(mangled + used, room - (size_t)used, "%d%.*s%s", size, size, part,
                         end ? "" : "E");
    }
    return mangled;
}

bool atos_parse(const char *line, struct arena *arena, struct source_frame *frame)
{
    *frame = (struct source_frame){0};
    if (starts_with(line, "0x") || !strstr(line, " (in "))
        return false;
    char *name = arena_text(arena, line);
    char *module = strstr(name, " (in ");
    char *position = strstr(module, ") (");
    char *last = module + strlen(module) - 1;
    if (position && *last == ')') {
        *last = '\0';
        parse_position(position + strlen(") ("), frame);
    }
    *module = '\0';

    bool is_mangled = starts_with(name, "_R") || starts_with(name, "_Z");
    frame->linkage_name = is_mangled ? name : mangle_legacy_rust(name, arena);
    if (!frame->linkage_name) {
        cxxfilt_drop_signature(name);
        frame->name = name;
    }
    return *name != '\0';
}

struct atos *atos_start(const char *program, const char *path, const char *architecture)
{
    const char *command[] = {program, "-o", path, "-arch", architecture, "-fullPath", "-i", NULL};
    struct coprocess *process = coprocess_start(command);
    if (!process)
        return NULL;
    struct atos *atos = must_allocate(1, sizeof *atos);
    atos->process = process;
    return atos;
}

void atos_stop(struct atos *atos)
{
    if (!atos)
        return;
    coprocess_stop(atos->process);
    arena_free(&atos->strings);
    free(atos);
}

void atos_frames(struct atos *atos, uint64_t address, struct source_frames *frames)
{
    if (!atos->process || address == END_MARK)
        return;
    size_t earlier = frames->list.count;
    char question[64], *line;
    snprintf(question, sizeof question, "0x%" PRIx64 "\n0x%" PRIx64, address, END_MARK);
    bool asked = coprocess_ask(atos->process, question);
    for (int i = 0; asked && i < MAX_LINES_PER_ADDRESS && (line = coprocess_answer(atos->process));
         i++) {
        struct source_frame frame;
        bool is_last = starts_with(line, "0x") && strtoull(line, NULL, 16) == END_MARK;
        if (atos_parse(line, &atos->strings, &frame))
            VEC_PUSH(frames->list, frame);
        free(line);
        if (is_last)
            return;
    }
    frames->list.count = earlier;
    coprocess_stop(atos->process);
    atos->process = NULL;
}
