/* Small programs with known outcomes, which `envrace doctor` runs under the library. */
#ifndef ENVRACE_TOOLS_DOCTOR_TRIALS_H
#define ENVRACE_TOOLS_DOCTOR_TRIALS_H

#include <stdbool.h>

#define TRIAL_VARIABLE "DOCTOR_SETTING"
#define TRIAL_WRITER "trial_writer"
#define TRIAL_OLD_FOLDER "old" /* "files" removes this one, and makes the next */
#define TRIAL_NEW_FOLDER "new"

/* Run the trial "race", "locked", "libc" or "files" in this process. False if there is no such
 * trial, or it could not be run. */
bool trial_run(const char *name);

#endif
