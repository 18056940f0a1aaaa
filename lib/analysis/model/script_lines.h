/* The addresses that stand for lines of Python. */
#ifndef ENVRACE_ANALYSIS_MODEL_SCRIPT_LINES_H
#define ENVRACE_ANALYSIS_MODEL_SCRIPT_LINES_H

#include "analysis/model/model.h"

void script_lines_note(struct model *model, const struct record_script_line *line);

/* NULL for any other address. */
const struct frame *script_lines_frame(const struct model *model, uint64_t address);

#endif
