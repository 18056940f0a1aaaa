#include "runtime/hosts/python_objects.h"

#include <string.h>

#include "runtime/platform/platform.h"
#include "trace/python_names.h"

/* Offsets in bytes, in 64-bit builds. */
struct object_layout {
    uint8_t type, length;
    uint8_t string_state; /* the byte that has a string's width and flags */
    uint8_t width_shift;  /* within that byte */
};

static const struct object_layout with_lock = {8, 16, 32, 2}, free_threaded = {24, 32, 49, 0};

struct layout {
    uint8_t minor;
    bool is_free_threaded;
    uint16_t state_frame;
    int16_t c_frame; /* where state_frame leads to a _PyCFrame, the frame's place in it; else -1 */
    uint16_t frame_code, frame_caller, frame_position, frame_locals;
    uint16_t code_file, code_function;
    uint16_t code_instructions; /* 0 where the position is a count, not a pointer */
    uint16_t position_unit;
    uint16_t ascii_text, compact_text;
    uint16_t frame_copy; /* free-threaded: which thread's copy of the instructions it runs */
};

static const struct layout layouts[] = {
    {8, false, 24, -1, 32, 24, 104, 360, 104, 112, 0, 1, 48, 72, 0},
    {10, false, 24, -1, 32, 24, 96, 352, 104, 112, 0, 2, 48, 72, 0},
    {11, false, 56, 8, 32, 48, 56, 72, 112, 120, 184, 1, 48, 72, 0},
    {12, false, 56, 0, 0, 8, 56, 72, 112, 120, 192, 1, 40, 56, 0},
    {13, false, 72, -1, 0, 8, 56, 72, 112, 120, 200, 1, 40, 56, 0},
    {14, false, 72, -1, 0, 8, 56, 80, 112, 120, 208, 1, 40, 56, 0},
    {14, true, 72, -1, 0, 8, 56, 80, 128, 136, 224, 1, 56, 72, 72},
    {15, false, 72, -1, 0, 8, 56, 80, 112, 120, 208, 1, 40, 56, 0},
};

enum {
    STRING_WIDTH_MASK = 7, /* these three follow the shift */
    STRING_IS_COMPACT = 1 << 3,
    STRING_IS_ASCII = 1 << 4,
    LARGEST_HEAD = 368,
    REFERENCE_TAGS = 3, /* low bits of a frame's references, from 3.14 */
    CHUNK_CHARACTERS = 64,
    FIRST_WITH_QUIET_LOCKS = 13
};

static const struct object_layout *objects;
static const struct layout *layout;
static uintptr_t code_type, string_type;
static void *(*this_thread_state)(void);
static int (*line_at)(uintptr_t code, int offset); /* only reads the code's table of lines */

/* 3.9 is laid out as 3.8 is. Versions before 3.11 are told by what they export. */
static unsigned minor_version(void)
{
    const unsigned long *version = platform_find_symbol("Py_Version", NULL);
    if (version)
        return *version >> 24 == 3 ? *version >> 16 & 0xff : 0;
    if (platform_find_symbol("Py_NewRef", NULL))
        return 10;
    return platform_find_symbol("PyCode_NewWithPosOnlyArgs", NULL) ? 8 : 0;
}

bool python_is_free_threaded(void)
{
    /* Py_DECREF expands to a call of this, so such a build must export it. */
    return platform_find_symbol("_Py_MergeZeroLocalRefcount", NULL);
}

unsigned python_objects_flags(void)
{
    if (!layout)
        return HOST_PYTHON_UNKNOWN | HOST_FUTEXES;
    return layout->minor >= FIRST_WITH_QUIET_LOCKS ? HOST_FUTEXES : 0;
}

void python_objects_start(void)
{
    code_type = (uintptr_t)platform_find_symbol("PyCode_Type", NULL);
    string_type = (uintptr_t)platform_find_symbol("PyUnicode_Type", NULL);
    if (sizeof(void *) != 8 || !FIND_FUNCTION(this_thread_state, "PyGILState_GetThisThreadState") ||
        !FIND_FUNCTION(line_at, "PyCode_Addr2Line"))
        return;
    unsigned minor = minor_version();
    objects = python_is_free_threaded() ? &free_threaded : &with_lock;
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == (objects == &free_threaded))
            layout = &layouts[i];
    }
}

static uintptr_t word_in(const char *head, size_t offset)
{
    uintptr_t word;
    memcpy(&word, head + offset, sizeof word);
    return word;
}

static uintptr_t word_at(uintptr_t object, size_t offset)
{
    uintptr_t word;
    return object && platform_peek(&word, object + offset, sizeof word) ? word : 0;
}

uintptr_t python_innermost_frame(void)
{
    if (!layout)
        return 0;
    uintptr_t frame = word_at((uintptr_t)this_thread_state(), layout->state_frame);
    return layout->c_frame < 0 ? frame : word_at(frame, (size_t)layout->c_frame);
}

static uintptr_t instructions_of(uintptr_t code, const char *frame_head)
{
    if (!layout->is_free_threaded)
        return code + layout->code_instructions;
    /* There the code points to a count and a list of copies. */
    uint32_t copy;
    memcpy(&copy, frame_head + layout->frame_copy, sizeof copy);
    return word_at(word_at(code, layout->code_instructions),
                   (1 + (size_t)copy) * sizeof(uintptr_t));
}

static unsigned line_of(uintptr_t code, const char *code_head, const char *frame_head)
{
    uintptr_t position = word_in(frame_head, layout->frame_position);
    int offset = (int32_t)position * layout->position_unit;
    if (layout->code_instructions) {
        uintptr_t distance = position - instructions_of(code, frame_head);
        if (distance >= word_in(code_head, objects->length) * sizeof(uint16_t))
            return 0;
        offset = (int)distance;
    }
    int line = line_at(code, offset);
    return line > 0 ? (unsigned)line : 0;
}

bool python_read_frame(uintptr_t address, struct python_frame *frame)
{
    char head[LARGEST_HEAD], code_head[LARGEST_HEAD];
    if (!address || !platform_peek(head, address, layout->frame_locals + sizeof(uintptr_t)))
        return false;
    uintptr_t code = word_in(head, layout->frame_code) & ~(uintptr_t)REFERENCE_TAGS;
    *frame = (struct python_frame){.caller = word_in(head, layout->frame_caller),
                                   .first_local = word_in(head, layout->frame_locals) &
                                                  ~(uintptr_t)REFERENCE_TAGS};
    if (platform_peek(code_head, code, layout->code_function + sizeof(uintptr_t)) &&
        word_in(code_head, objects->type) == code_type) {
        frame->function = word_in(code_head, layout->code_function);
        frame->file = word_in(code_head, layout->code_file);
        frame->line = line_of(code, code_head, head);
    }
    return true;
}

static void add_character(struct text *text, uint32_t character)
{
    /* A file name's bytes that were no UTF-8 are kept as these surrogates. */
    bool is_one_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    unsigned following = is_one_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    static const unsigned char first_marks[] = {0, 0xc0, 0xe0, 0xf0};
    char bytes[4] = {(char)(first_marks[following] | character >> 6 * following)};
    for (unsigned i = 1; i <= following; i++)
        bytes[i] = (char)(0x80 | (character >> 6 * (following - i) & 0x3f));
    text_add_bytes(text, bytes, following + 1);
}

bool python_read_string(uintptr_t address, struct text *text)
{
    char head[UINT8_MAX + 1];
    if (!layout || !platform_peek(head, address, objects->string_state + 1U) ||
        word_in(head, objects->type) != string_type)
        return false;
    unsigned state = (unsigned char)head[objects->string_state] >> objects->width_shift;
    unsigned width = state & STRING_WIDTH_MASK;
    if (!(state & STRING_IS_COMPACT) || !width || width > sizeof(uint32_t))
        return false;
    uintptr_t at = address + (state & STRING_IS_ASCII ? layout->ascii_text : layout->compact_text);
    for (size_t left = word_in(head, objects->length); left && !text->cut;) {
        char chunk[CHUNK_CHARACTERS * sizeof(uint32_t)];
        size_t count = left < CHUNK_CHARACTERS ? left : CHUNK_CHARACTERS;
        if (!platform_peek(chunk, at, count * width))
            return false;
        for (size_t i = 0; i < count; i++) {
            uint32_t character = 0;
            memcpy(&character, chunk + i * width, width);
            add_character(text, character);
        }
        at += count * width;
        left -= count;
    }
    return true;
}

bool python_frame_runs(const struct python_frame *frame, const char *file, const char *function)
{
    char bytes[RECORD_MAX_NAME];
    struct text text = text_over(bytes, sizeof bytes);
    if (!python_read_string(frame->function, &text) || strcmp(bytes, function) != 0)
        return false;
    text = text_over(bytes, sizeof bytes);
    return python_read_string(frame->file, &text) && strcmp(text_base_name(bytes), file) == 0;
}

bool python_frame_is_of_mappings(const struct python_frame *frame)
{
    char bytes[RECORD_MAX_NAME];
    struct text file = text_over(bytes, sizeof bytes);
    return python_read_string(frame->file, &file) && script_file_is_of_mappings(bytes);
}

bool python_is_storing_in_environ(void)
{
    struct python_frame frame;
    char bytes[sizeof "__setitem__" + 1];
    struct text function = text_over(bytes, sizeof bytes);
    return python_read_frame(python_innermost_frame(), &frame) &&
           python_read_string(frame.function, &function) &&
           text_is_one_of(bytes, "__setitem__ __delitem__") && python_frame_is_of_mappings(&frame);
}
