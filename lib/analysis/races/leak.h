/* A test ends with a resource other than it found it, and another reads it before setting it. */
#ifndef ENVRACE_ANALYSIS_RACES_LEAK_H
#define ENVRACE_ANALYSIS_RACES_LEAK_H

#include "analysis/races/use.h"

/* Why one trace cannot tell whether LEFTOVER matters to READER, which has a dependence. */
enum doubt leak_doubt(const struct touch *leftover, const struct use *reader);

#endif
