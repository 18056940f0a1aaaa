/* The parts of the text report that other formats quote. */
#ifndef ENVRACE_OUTPUT_TEXT_H
#define ENVRACE_OUTPUT_TEXT_H

#include "output/labels.h"

/* The parties, risk and fix of FINDING, as inert lines without colour, in VIEW's arena. */
const char *text_finding_body(struct labels *labels, const struct finding *finding);

/* Who writes and reads each variable, and under which lock. */
void text_write_variables(FILE *out, struct labels *labels);

#endif
