/* Why the library cannot be loaded into an executable. */
#ifndef ENVRACE_SYMBOLS_LOADABLE_H
#define ENVRACE_SYMBOLS_LOADABLE_H

/*
 * A static phrase with the cause and the cure, to follow the program's name, such as "is linked
 * statically; ...". NULL if the file at PATH cannot be read or shows no obstacle.
 */
const char *executable_obstacle(const char *path);

#endif
