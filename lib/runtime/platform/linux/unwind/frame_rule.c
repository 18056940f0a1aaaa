/* Interprets a function's call frame instructions for the three registers that a walk needs. */
#include "runtime/platform/linux/unwind/frame_rule.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "runtime/platform/linux/cpu.h"
#include "runtime/platform/linux/objects/executable.h"
#include "runtime/platform/linux/objects/modules.h"
#include "runtime/platform/platform.h"

/* libgcc's search for a function's frame description entry. It has no public header. */
struct entry_bases {
    uintptr_t text;
    uintptr_t data;
    uintptr_t function;
};
const uint8_t *libgcc_find_entry(uintptr_t pc,
                                 struct entry_bases *bases) __asm__("_Unwind_Find_FDE");

enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_BITS = 0x3f,
};

enum operation {
    OPERATION_DEREF = 0x06,
    OPERATION_FP_PLUS = 0x70 + CPU_DWARF_FP
};

enum {
    MAX_REMEMBERED_ROWS = 4,
    MAX_CFA_OFFSET = (1 << 29) - 1,
    NO_REGISTER = -1,
    STORED_NEAR_FP = -2
};

/* ---- Reading ---- */

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static struct cursor take_bytes(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;

    if (size > (uint64_t)(cursor->end - start))
        cursor->failed = true;
    else
        cursor->at += size;
    return (struct cursor){start, cursor->at, cursor->failed};
}

static uint32_t take_fixed(struct cursor *cursor, size_t size)
{
    struct cursor bytes = take_bytes(cursor, size);
    uint32_t value = 0;

    while (bytes.end > bytes.at)
        value = value << 8 | *--bytes.end;
    return value;
}

static int64_t take_leb128(struct cursor *cursor, bool is_signed)
{
    int64_t value = 0;

    /* Five bytes are enough for any frame, and keep products of two values from overflowing. */
    for (unsigned shift = 0; shift < 35; shift += 7) {
        uint32_t byte = take_fixed(cursor, 1);
        value |= (int64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value - ((int64_t)1 << (shift + 7)) : value;
    }
    cursor->failed = true;
    return 0;
}

static int64_t take_unsigned(struct cursor *cursor)
{
    return take_leb128(cursor, false);
}

static int64_t take_signed(struct cursor *cursor)
{
    return take_leb128(cursor, true);
}

static struct cursor take_block(struct cursor *cursor)
{
    return take_bytes(cursor, (uint64_t)take_unsigned(cursor));
}

static void skip_pointer(struct cursor *cursor, uint32_t encoding)
{
    enum {
        FORMAT_BITS = 0x07,
        RELATION_BITS = 0x70,
        ALIGNED = 0x50
    };
    static const uint8_t sizes[FORMAT_BITS + 1] = {sizeof(void *), 0, 2, 4, 8};
    size_t size = sizes[encoding & FORMAT_BITS];

    if (!size || (encoding & RELATION_BITS) == ALIGNED)
        cursor->failed = true;
    take_bytes(cursor, size);
}

static struct cursor open_entry(const uint8_t *entry)
{
    uint32_t length;

    memcpy(&length, entry, sizeof length);
    entry += sizeof length;
    if (length == UINT32_MAX) /* the 64-bit format */
        return (struct cursor){entry, entry, true};
    return (struct cursor){entry, entry + length, false};
}

/* A common information entry: what the descriptions of several functions share. */
struct common_entry {
    int64_t code_factor;
    int64_t data_factor;
    int64_t return_register;
    uint32_t pointer_encoding;
    bool has_augmentation_data;
    struct cursor instructions;
};

static bool read_augmentation(const char *letters, struct cursor data, struct common_entry *common)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->pointer_encoding = take_fixed(&data, 1);
        else if (*letters == 'P')
            skip_pointer(&data, take_fixed(&data, 1));
        else if (*letters == 'L')
            take_fixed(&data, 1);
        else if (*letters != 'B') /* above all 'S', a signal frame */
            return false;
    }
    return !data.failed;
}

static bool read_common_entry(const uint8_t *entry, struct common_entry *common)
{
    struct cursor cursor = open_entry(entry);

    take_fixed(&cursor, 4);
    uint32_t version = take_fixed(&cursor, 1);
    const char *letters = (const char *)cursor.at;
    take_bytes(&cursor, strnlen(letters, (size_t)(cursor.end - cursor.at)) + 1);
    if (cursor.failed || (version != 1 && version != 3) || (*letters && *letters != 'z'))
        return false;

    *common = (struct common_entry){.has_augmentation_data = *letters == 'z'};
    common->code_factor = take_unsigned(&cursor);
    common->data_factor = take_signed(&cursor);
    common->return_register = version == 1 ? take_fixed(&cursor, 1) : take_unsigned(&cursor);
    if (common->code_factor > INT8_MAX || common->data_factor != (int8_t)common->data_factor)
        return false;
    if (*letters && !read_augmentation(letters + 1, take_block(&cursor), common))
        return false;
    common->instructions = cursor;
    return !cursor.failed;
}

/* musl-gcc links programs without the index that libgcc needs, so go through the entries. */
static const uint8_t *find_unindexed_entry(uintptr_t pc, uintptr_t *function)
{
    enum {
        RELATIVE_FOUR_BYTES = 0x1b
    };
    struct loaded_module program = modules_main();
    size_t size = 0;

    if (pc < program.start || pc >= program.end || modules_segment(&program, PT_GNU_EH_FRAME))
        return NULL;
    const uint8_t *start = executable_section(".eh_frame", &size);
    if (!start)
        return NULL;
    for (struct cursor table = {start, start + size, false}; !table.failed;) {
        const uint8_t *entry = table.at;
        struct cursor body = take_bytes(&table, take_fixed(&table, 4));
        const uint8_t *link = body.at;
        uint32_t distance_to_common = take_fixed(&body, 4);
        struct common_entry common;

        *function = (uintptr_t)body.at;
        *function += (uintptr_t)(int32_t)take_fixed(&body, 4);
        if (distance_to_common && pc - *function < take_fixed(&body, 4) &&
            read_common_entry(link - distance_to_common, &common) &&
            common.pointer_encoding == RELATIVE_FOUR_BYTES)
            return entry;
    }
    return NULL;
}

/* ---- Interpreting ---- */

enum place {
    UNCHANGED,
    ON_STACK,
    AT_FP,
    UNDEFINED,
    ELSEWHERE
};

struct saved_register {
    enum place place;
    int64_t offset; /* from the CFA */
};

struct row {
    int64_t cfa_register;
    int64_t cfa_offset;
    struct saved_register return_address;
    struct saved_register fp;
    struct saved_register sp;
};

struct machine {
    struct common_entry common;
    uint64_t location;
    struct row row;
    struct row initial;
    struct row remembered[MAX_REMEMBERED_ROWS];
    unsigned remembered_count;
};

static struct saved_register *column(const struct machine *machine, struct row *row, int64_t number)
{
    if (number == machine->common.return_register)
        return &row->return_address;
    if (number == CPU_DWARF_FP)
        return &row->fp;
    return number == CPU_DWARF_SP ? &row->sp : NULL;
}

static void save(struct machine *machine, int64_t number, enum place place, int64_t factored_offset)
{
    struct saved_register *saved = column(machine, &machine->row, number);

    if (saved)
        *saved = (struct saved_register){place, factored_offset * machine->common.data_factor};
}

static void restore(struct machine *machine, int64_t number)
{
    struct saved_register *saved = column(machine, &machine->row, number);

    if (saved)
        *saved = *column(machine, &machine->initial, number);
}

static void advance(struct machine *machine, uint32_t factored_distance)
{
    machine->location += factored_distance * (uint64_t)machine->common.code_factor;
}

/* gcc describes a frame that it has realigned with one expression of each of these two forms. */
static enum place place_of_expression(struct cursor expression)
{
    return take_fixed(&expression, 2) == OPERATION_FP_PLUS && expression.at == expression.end
               ? AT_FP
               : ELSEWHERE;
}

static void define_cfa_by_expression(struct row *row, struct cursor expression)
{
    row->cfa_register = NO_REGISTER;
    if (take_fixed(&expression, 1) != OPERATION_FP_PLUS)
        return;
    row->cfa_offset = -take_signed(&expression);
    if (take_fixed(&expression, 1) == OPERATION_DEREF && expression.at == expression.end)
        row->cfa_register = STORED_NEAR_FP;
}

/* The instructions whose first operand is a register that they say something about. */
static void execute_for_register(struct machine *machine, struct cursor *code, uint32_t instruction)
{
    int64_t number = take_unsigned(code);

    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        save(machine, number, ON_STACK, take_leb128(code, instruction == CFA_OFFSET_EXTENDED_SF));
        break;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        break;
    case CFA_UNDEFINED:
        save(machine, number, UNDEFINED, 0);
        break;
    case CFA_SAME_VALUE:
        save(machine, number, UNCHANGED, 0);
        break;
    case CFA_REGISTER:
        save(machine, number, ELSEWHERE, take_unsigned(code));
        break;
    case CFA_EXPRESSION:
        save(machine, number, place_of_expression(take_block(code)), 0);
        break;
    case CFA_VAL_EXPRESSION:
        take_block(code);
        save(machine, number, ELSEWHERE, 0);
        break;
    default:
        code->failed = true;
    }
}

static void execute_extended(struct machine *machine, struct cursor *code, uint32_t instruction)
{
    struct row *row = &machine->row;

    switch (instruction) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* the walk strips every return address */
        break;
    case CFA_GNU_ARGS_SIZE:
        take_unsigned(code);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(machine, take_fixed(code, (size_t)1 << (instruction - CFA_ADVANCE_LOC1)));
        break;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED_ROWS)
            code->failed = true;
        else
            machine->remembered[machine->remembered_count++] = *row;
        break;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            code->failed = true;
        else
            *row = machine->remembered[--machine->remembered_count];
        break;
    case CFA_DEF_CFA:
        row->cfa_register = take_unsigned(code);
        row->cfa_offset = take_unsigned(code);
        break;
    case CFA_DEF_CFA_SF:
        row->cfa_register = take_unsigned(code);
        row->cfa_offset = take_signed(code) * machine->common.data_factor;
        break;
    case CFA_DEF_CFA_REGISTER:
        row->cfa_register = take_unsigned(code);
        break;
    case CFA_DEF_CFA_OFFSET:
        row->cfa_offset = take_unsigned(code);
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        row->cfa_offset = take_signed(code) * machine->common.data_factor;
        break;
    case CFA_DEF_CFA_EXPRESSION:
        define_cfa_by_expression(row, take_block(code));
        break;
    default:
        execute_for_register(machine, code, instruction);
    }
}

static bool run_until(struct machine *machine, struct cursor code, uintptr_t return_address)
{
    while (!code.failed && code.at < code.end && machine->location < return_address) {
        uint32_t instruction = *code.at++;
        uint32_t operand = instruction & CFA_OPERAND_BITS;

        if (instruction >= CFA_RESTORE)
            restore(machine, operand);
        else if (instruction >= CFA_OFFSET)
            save(machine, operand, ON_STACK, take_unsigned(&code));
        else if (instruction >= CFA_ADVANCE_LOC)
            advance(machine, operand);
        else
            execute_extended(machine, &code, instruction);
    }
    return !code.failed;
}

/* ---- From a row to a rule ---- */

/* 0 if the register is not in a slot that a rule can name. */
static uint16_t slot_of(struct saved_register saved)
{
    const int64_t word = sizeof(uintptr_t);

    if (saved.place != ON_STACK || saved.offset >= 0 || saved.offset < -UINT16_MAX * word ||
        saved.offset % word)
        return 0;
    return (uint16_t)(-saved.offset / word);
}

static enum rule_kind kind_of(const struct row *row)
{
    if (row->return_address.place == UNDEFINED)
        return RULE_OUTERMOST;
    if (!slot_of(row->return_address) || row->sp.place != UNCHANGED || row->cfa_offset < 0 ||
        row->cfa_offset > MAX_CFA_OFFSET)
        return RULE_COMPLEX;
    if (row->cfa_register == STORED_NEAR_FP && row->fp.place == AT_FP)
        return RULE_REALIGNED;
    if (row->fp.place != UNCHANGED && !slot_of(row->fp))
        return RULE_COMPLEX;
    if (row->cfa_register == CPU_DWARF_SP)
        return RULE_FROM_SP;
    return row->cfa_register == CPU_DWARF_FP ? RULE_FROM_FP : RULE_COMPLEX;
}

static struct frame_rule rule_of(const struct row *row)
{
    return (struct frame_rule){
        .kind = kind_of(row),
        .cfa_offset = (uint32_t)row->cfa_offset & MAX_CFA_OFFSET,
        .return_slot = slot_of(row->return_address),
        .fp_slot = slot_of(row->fp),
    };
}

/* Some kernels and libcs return from signals through code that has no table. */
static bool returns_from_signal(uintptr_t address)
{
    static const char forms[][CPU_SIGNAL_RETURN_SIZE + 1] = {CPU_SIGNAL_RETURNS};
    char code[CPU_SIGNAL_RETURN_SIZE];

    if (!platform_peek(code, address, sizeof code))
        return false;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (memcmp(code, forms[i], sizeof code) == 0)
            return true;
    return false;
}

struct frame_rule frame_rule_compute(uintptr_t return_address)
{
    const struct frame_rule complex_rule = {.kind = RULE_COMPLEX};
    struct entry_bases bases;

    /* A call may be its function's last instruction, so look up the byte before. */
    const uint8_t *entry = libgcc_find_entry(return_address - 1, &bases);
    if (!entry)
        entry = find_unindexed_entry(return_address - 1, &bases.function);
    if (!entry)
        return returns_from_signal(return_address) ? complex_rule
                                                   : (struct frame_rule){.kind = RULE_NO_TABLE};

    struct machine machine = {.location = bases.function, .row.cfa_register = NO_REGISTER};
    struct cursor code = open_entry(entry);
    const uint8_t *link = code.at;
    uint32_t distance_to_common = take_fixed(&code, 4);
    if (code.failed || !read_common_entry(link - distance_to_common, &machine.common))
        return complex_rule;
    skip_pointer(&code, machine.common.pointer_encoding); /* the function's start */
    skip_pointer(&code, machine.common.pointer_encoding); /* and its length */
    if (machine.common.has_augmentation_data)
        take_block(&code);

    if (!run_until(&machine, machine.common.instructions, return_address))
        return complex_rule;
    machine.initial = machine.row;
    return run_until(&machine, code, return_address) ? rule_of(&machine.row) : complex_rule;
}
