#ifndef ENVRACE_TEST_APPLE_TRACE_H
#define ENVRACE_TEST_APPLE_TRACE_H

#include "trace/records.h"

/* Write trace.bin for a macOS program, MODULE at PATH, in which one thread sets a variable at
 * WRITER and another reads it at READER. */
void apple_trace_write(const struct record_module *module, const char *path, uint64_t writer,
                       uint64_t reader);

#endif
