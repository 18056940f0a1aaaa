/* The model as JSON, for the formats that are made of it. */
#ifndef ENVRACE_OUTPUT_JSON_H
#define ENVRACE_OUTPUT_JSON_H

#include <jansson.h>

#include "output/standing.h"

/* A string of any bytes, or null. */
json_t *json_from_text(const char *text);
json_t *json_from_texts(const char *const *texts, size_t count);

json_t *json_from_runs(const struct report *report);

/*
 * Write VALUE as ASCII that a terminal, a CI runner and a script element leave alone, and release
 * it. FLAGS are jansson's.
 */
void json_print(FILE *out, json_t *value, size_t flags);

#endif
