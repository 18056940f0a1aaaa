/* What an executable's file shows: why the library cannot be loaded into it, and what it is. */
#ifndef ENVRACE_SYMBOLS_LOADABLE_H
#define ENVRACE_SYMBOLS_LOADABLE_H

#include <stdbool.h>

/*
 * A static phrase with the cause and the cure, to follow the program's name, such as "is linked
 * statically; ...". NULL if the file at PATH cannot be read or shows no obstacle.
 */
const char *executable_obstacle(const char *path);

/* Whether the file at PATH can be read, and is a Rust test binary. */
bool executable_holds_libtest(const char *path);

#endif
