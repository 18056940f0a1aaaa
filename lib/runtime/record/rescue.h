/*
 * Keeping a crash that the rest of a long run outlives, as a prefork server does its workers'.
 *
 * A dead process cannot keep its own records from cycling out. So once in each era, which is long
 * before they would, another looks for calls that will never return, and copies what a report needs
 * of their images into the kept part of the trace.
 */
#ifndef ENVRACE_RUNTIME_RECORD_RESCUE_H
#define ENVRACE_RUNTIME_RECORD_RESCUE_H

#include <stdint.h>

/* When an image finds that ERA has begun. One thread of a process at a time. */
void rescue_crashes(uint32_t era);

#endif
