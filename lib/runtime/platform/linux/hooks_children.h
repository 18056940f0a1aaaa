/* Starting children by descriptor. */
#ifndef ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_CHILDREN_H
#define ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_CHILDREN_H

#include "runtime/hooks/children.h"

/* Before an exec of PATH based on the descriptor BASE, or of BASE itself if PATH is "". The result
 * is for children_started(). */
struct child_start hooks_executing_at(const struct caller *caller, int base, const char *path,
                                      char *const *environment);

#endif
