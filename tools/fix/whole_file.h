/* Changing a file so that no failure costs its content, its owner, its mode or its other names. */
#ifndef ENVRACE_TOOLS_FIX_WHOLE_FILE_H
#define ENVRACE_TOOLS_FIX_WHOLE_FILE_H

#include <sys/types.h>

#include "base/base.h"

/*
 * Make the file at PATH, which holds OLD, hold TEXT. A new file takes its place in one step. Where
 * no new one can stand for it, as with hard links, it is rewritten once the room has been secured.
 */
bool whole_file_replace(const char *path, const char *old, const char *text, struct error *error);

/* Put a new file of SIZE BYTES at PATH in one step. Made by root, it gets its folder's owner. */
bool whole_file_create(const char *path, mode_t mode, const char *bytes, size_t size,
                       struct error *error);

/* Whether FOUND is OLD, TEXT, or what a rewrite from one to the other leaves if it is killed. */
bool whole_file_is_between(const char *found, const char *old, const char *text);

/* Remove what a killed call of the above may have left beside PATH. */
void whole_file_tidy(const char *path);

#endif
