/* A fix as a sentence, in the terms of the program's language and of the locks that it has. */
#ifndef ENVRACE_REPORT_ADVICE_H
#define ENVRACE_REPORT_ADVICE_H

#include "report/report.h"

/* RACES are those that FIX cures, the worst first. */
const char *advice_for(struct arena *arena, const struct fix *fix,
                       const struct finding *const *races, size_t count);

#endif
