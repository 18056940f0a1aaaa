/* Copying, comparing, moving and removing files. None of these follows a final symbolic link. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_TREES_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_TREES_H

#include <limits.h>

#include "base/base.h"

/* Give the regular file TO, which is made if need be, the bytes of FROM. Blocks of zeros take no
 * room. False with errno set. */
bool file_copy(const char *from, const char *to);

/* Whether both are regular files with the same bytes, or links to the same path. */
bool files_are_equal(const char *one, const char *other);

/* Whether TEST holds for the path of each entry of FOLDER. False if that cannot be read. */
bool folder_all(const char *folder, bool (*test)(void *context, const char *path), void *context);

/* Also removes what has been made read-only. It enters no other file system. */
bool tree_remove(const char *path);

/* As rename(), but file by file where a folder cannot be moved whole. False with errno set. */
bool tree_move(const char *from, const char *to);

/* The folder that holds the absolute PATH; "" for the root. The caller frees it. */
char *path_parent(const char *path);

/* As realpath() for the absolute PATH, but its last name need not exist, and is followed as a link
 * only on request. Returns 0 or an errno. */
int path_resolve(const char *path, bool follows_link, char resolved[PATH_MAX]);

/* Whether it is empty, or ends in "." or "..". */
bool path_ends_in_no_name(const char *path);

/* Whether PATH is FOLDER or lies below it. */
bool path_is_within(const char *path, const char *folder);

#endif
