/*
 * The input of fuzz_trace: steps that build a trace, each a struct step and its bytes. Records go
 * through the real ring, so that mutated ones have good checksums and reach the analysis; the last
 * two kinds then damage the file itself.
 */
#ifndef ENVRACE_TEST_FUZZ_SCRIPT_H
#define ENVRACE_TEST_FUZZ_SCRIPT_H

#include <stdint.h>

enum step_kind {
    STEP_RECORD,    /* detail: bit 0 cycling, bit 1 never committed */
    STEP_NEW_RUN,   /* detail: its marks */
    STEP_APPENDIX,  /* detail: enum appendix_kind */
    STEP_OVERWRITE, /* detail: the page; the first two bytes are the offset within it */
    STEP_CUT,       /* likewise */
    STEP_KIND_COUNT
};

struct step {
    uint8_t kind;
    uint8_t detail;
    uint16_t size;
};

#endif
