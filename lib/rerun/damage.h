/* Which test of a rerun damaged a file. */
#ifndef ENVRACE_RERUN_DAMAGE_H
#define ENVRACE_RERUN_DAMAGE_H

#include "rerun/outcome.h"

/* Add to HARMS the test that did DAMAGE. If no one test did, as at exit, all of them are added. */
void damage_find_doers(const struct rerun *rerun, const struct damage *damage, harm_list *harms);

#endif
