/* Writing a file for the user, so that a failure shows and costs no earlier content. */
#ifndef ENVRACE_TOOLS_COMMON_OUTPUT_FILE_H
#define ENVRACE_TOOLS_COMMON_OUTPUT_FILE_H

#include <stdio.h>

#include "base/base.h"

typedef void output_file_writer(FILE *out, void *context);

/* Whether PATH looks writable and holds no trace. Creates nothing. */
bool output_file_check(const char *path, struct error *error);

/* Replace the file at PATH in one step where that is possible, else write through it. */
bool output_file_write_file(const char *path, output_file_writer *write, void *context,
                            struct error *error);

/* False, with errno, if output was lost. A reader that has left, as `head` does, lost nothing. */
bool output_file_flush(FILE *out);

/* A size limit is an error here, not a fatal signal. NAME is for the message. */
bool output_file_write_stream(FILE *out, const char *name, output_file_writer *write, void *context,
                              struct error *error);

/* Whether two paths name one file, which need not exist yet. Either may be NULL. */
bool output_file_is_same(const char *one, const char *other);

#endif
