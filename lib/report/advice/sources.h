/* What advice can learn from a frame's source file alone, where there is no plan of a patch. */
#ifndef ENVRACE_REPORT_ADVICE_SOURCES_H
#define ENVRACE_REPORT_ADVICE_SOURCES_H

#include "report/report.h"

/* The text of the Rust source at PATH, which comes from a trace; "" if it is none. */
char *sources_read_rust(struct arena *arena, const char *path);

/* How a test comes by FIX's lock, if that is a static within a function; else NULL. */
const char *sources_name_inner_lock(struct arena *arena, const struct fix *fix);

#endif
