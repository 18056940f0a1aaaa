/* Which test of a rerun made a call that its sandbox saw, and the harm that each has done. */
#ifndef ENVRACE_RERUN_WORLDS_HARMS_H
#define ENVRACE_RERUN_WORLDS_HARMS_H

#include "rerun/outcome.h"

typedef VEC(const char *) name_list;

/* That test's name, or all of them if no one test did it, as at exit. NULL stands for a program. */
name_list doers_of(const struct rerun *rerun, struct deed deed);

/* HARM's test now counts as failed, whatever its harness says. */
void rerun_add_harm(struct rerun *rerun, struct harm harm);

/* The harms of TEST, copied into ARENA. */
struct damaged_files rerun_damage_by(const struct rerun *rerun, const char *test,
                                     struct arena *arena);

/* Drop from DAMAGE the files that TEST has not harmed in RERUN. */
void rerun_keep_repeated(const struct rerun *rerun, const char *test, struct damaged_files *damage);

#endif
