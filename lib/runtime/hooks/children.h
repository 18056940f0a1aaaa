/* What the exec hooks of every OS share. */
#ifndef ENVRACE_RUNTIME_HOOKS_CHILDREN_H
#define ENVRACE_RUNTIME_HOOKS_CHILDREN_H

#include "runtime/events/children.h"

typedef int exec_function(const char *, char *const[], char *const[]);

/* Record an exec, then make it through EXECUTE. */
int hooks_execute(const struct caller *caller, exec_function *execute, const char *program,
                  char *const arguments[], char *const environment[], unsigned flags);

#endif
