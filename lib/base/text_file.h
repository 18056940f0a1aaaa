/* Small text files that people edit and check in. */
#ifndef ENVRACE_BASE_TEXT_FILE_H
#define ENVRACE_BASE_TEXT_FILE_H

#include "base/base.h"

/*
 * The text at PATH as UTF-8 with "\n" for every kind of line end and no byte-order mark; UTF-16
 * with a mark is converted. The caller frees it. NULL, with a message that names PATH, for a file
 * that is unreadable, binary or over 64 MiB.
 */
char *text_file_read(const char *path, struct error *error);

/* The same for bytes in memory. The message names no file. */
char *user_file_decode(const char *bytes, size_t size, struct error *error);

#endif
