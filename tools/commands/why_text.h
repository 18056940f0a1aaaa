/* The answer of `envrace why`. */
#ifndef ENVRACE_TOOLS_COMMANDS_WHY_TEXT_H
#define ENVRACE_TOOLS_COMMANDS_WHY_TEXT_H

#include <stdio.h>

#include "report/report.h"
#include "rerun/settler.h"

/* RECORDING was settled under OPTIONS, and REPORT made from it. Returns the enum status. */
int why_write(FILE *out, const struct recording *recording, const struct report *report,
              const struct settle_options *options);

#endif
