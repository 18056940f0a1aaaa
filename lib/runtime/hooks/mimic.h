/* Following libtest-mimic through what it prints. */
#ifndef ENVRACE_RUNTIME_HOOKS_MIMIC_H
#define ENVRACE_RUNTIME_HOOKS_MIMIC_H

#include <stddef.h>

/* After the calling thread, of any program, has written LINE to its standard output. */
void mimic_after_output(const char *line, size_t size);

#endif
