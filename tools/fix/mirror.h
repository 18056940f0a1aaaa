/*
 * A tree of links that looks like the whole file system, with a few files of its own. A program
 * that is given a path in it finds all its neighbours, and changes those files in place of the
 * real.
 */
#ifndef ENVRACE_TOOLS_FIX_MIRROR_H
#define ENVRACE_TOOLS_FIX_MIRROR_H

#include "base/base.h"

/* Make the absolute PATH, under the folder TOP, a file that holds TEXT. TOP is made if need be. */
bool mirror_add(const char *top, const char *path, const char *text, struct error *error);

#endif
