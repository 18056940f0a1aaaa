/* Which test of a rerun made a call that its sandbox saw. */
#ifndef ENVRACE_RERUN_DOERS_H
#define ENVRACE_RERUN_DOERS_H

#include "rerun/outcome.h"

typedef VEC(const char *) name_list;

/* That test's name, or all of them if no one test did it, as at exit. NULL stands for a program. */
name_list doers_of(const struct rerun *rerun, struct deed deed);

#endif
