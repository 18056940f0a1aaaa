#include "runtime/hosts/python_stack.h"

#include <string.h>

#include "runtime/core/record.h"
#include "runtime/hosts/python.h"
#include "runtime/hosts/python_objects.h"
#include "trace/hash.h"

enum {
    MOST_SCRIPT_FRAMES = 24,
    REMEMBERED_LINES = 1024,
    FUNCTION_BYTES = 256
};

static _Atomic uint64_t recorded[REMEMBERED_LINES];

/* Outwards of these lies only pytest, whose deep stack is costly to read. */
static bool is_harness_file(const char *file)
{
    return strstr(file, "/_pytest/runner.py") || strstr(file, "/pluggy/");
}

/* The line's address, or 0. It comes from the text, since a freed string's place is soon reused. */
static uint64_t note_line(struct thread *self, const struct python_frame *frame, bool *is_last)
{
    char function_bytes[FUNCTION_BYTES], file_bytes[RECORD_MAX_NAME];
    struct text function = text_over(function_bytes, sizeof function_bytes),
                file = text_over(file_bytes, sizeof file_bytes);
    if (!python_read_string(frame->function, &function) || !python_read_string(frame->file, &file))
        return 0;
    *is_last = is_harness_file(file_bytes);
    uint64_t hash =
        hash_mix(hash_mix(hash_text(file_bytes), hash_text(function_bytes)), frame->line);
    uint64_t address = SCRIPT_ADDRESS_BIT | hash << 1;
    if (PEEK(recorded[hash % REMEMBERED_LINES]) == address)
        return address;

    struct draft draft;
    struct record_script_line *record =
        draft_begin(&draft, RECORD_SCRIPT_LINE, self->id, runtime_class(RING_KEPT), sizeof *record,
                    function.length + 1 + file.length + 1);
    if (!record)
        return 0;
    record->address = address;
    record->line = frame->line;
    draft_add(&draft, function_bytes, function.length + 1);
    draft_add(&draft, file_bytes, file.length + 1);
    draft_commit(&draft);
    POKE(recorded[hash % REMEMBERED_LINES], address);
    return address;
}

struct cached_stack *python_stack(struct thread *self, struct cached_stack *native)
{
    struct cached_stack *stack = &self->host_stack;
    uint32_t kept = 0;
    while (kept < native->depth && kept < RECORD_MAX_FRAMES - MOST_SCRIPT_FRAMES &&
           !python_is_interpreter((uintptr_t)native->frames[kept]))
        kept++;
    memcpy(stack->frames, native->frames, kept * sizeof stack->frames[0]);
    stack->depth = kept;
    stack->stored_seq = 0;

    struct python_frame frame = {.caller = python_innermost_frame()};
    bool is_last = false;
    for (unsigned i = 0;
         i < MOST_SCRIPT_FRAMES && !is_last && python_read_frame(frame.caller, &frame); i++) {
        uint64_t address = frame.line ? note_line(self, &frame, &is_last) : 0;
        if (address)
            stack->frames[stack->depth++] = address + 1;
    }
    return stack->depth > kept ? stack : native;
}
