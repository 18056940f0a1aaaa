/* A baseline as JSON. Keys that people have added are kept. */
#ifndef ENVRACE_ACCEPT_BASELINE_FILE_H
#define ENVRACE_ACCEPT_BASELINE_FILE_H

#include "accept/entry.h"

/* Add the entries in TEXT, as text_file_read() gives it. A message names PATH. */
bool baseline_parse(struct baseline *baseline, const char *path, const char *text,
                    struct error *error);

/* Sorted, so that the file changes only when the races do. Returns the number of entries. */
size_t baseline_write(const struct baseline *baseline, FILE *out);

#endif
