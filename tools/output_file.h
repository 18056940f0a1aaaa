/* Writing a file for the user, so that a failure shows and costs no earlier content. */
#ifndef ENVRACE_TOOLS_OUTPUT_FILE_H
#define ENVRACE_TOOLS_OUTPUT_FILE_H

#include <stdio.h>

#include "base/base.h"

typedef void destination_writer(FILE *out, void *context);

/* Whether PATH looks writable and holds no trace. Creates nothing. */
bool destination_check(const char *path, struct error *error);

/* Replace the file at PATH in one step where that is possible, else write through it. */
bool destination_write_file(const char *path, destination_writer *write, void *context,
                            struct error *error);

/* A closed pipe or a size limit is an error here, not a fatal signal. NAME is for the message. */
bool destination_write_stream(FILE *out, const char *name, destination_writer *write, void *context,
                              struct error *error);

/* Whether two paths name one file, which need not exist yet. Either may be NULL. */
bool destination_is_same(const char *one, const char *other);

#endif
