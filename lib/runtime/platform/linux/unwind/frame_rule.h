/* How to step from a frame to its caller's, boiled down from DWARF call frame information. */
#ifndef ENVRACE_RUNTIME_PLATFORM_FRAME_RULE_H
#define ENVRACE_RUNTIME_PLATFORM_FRAME_RULE_H

#include <stdint.h>

enum rule_kind {
    RULE_FROM_SP = 1,
    RULE_FROM_FP,
    RULE_REALIGNED, /* the CFA is stored cfa_offset below fp, and the caller's fp at fp */
    RULE_OUTERMOST,
    RULE_NO_TABLE,
    RULE_COMPLEX, /* a signal frame or an expression: only a full unwinder can follow it */
};

/* The CFA is the caller's stack pointer. Slots are counted in words below it. */
struct frame_rule {
    uint32_t kind : 3;
    uint32_t cfa_offset : 29;
    uint16_t return_slot;
    uint16_t fp_slot; /* 0: the frame leaves the register alone */
};

/* The rule for the frame that resumes at RETURN_ADDRESS. */
struct frame_rule frame_rule_compute(uintptr_t return_address);

#endif
