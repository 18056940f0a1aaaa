/* Small programs with known outcomes, which `envrace doctor` runs under the library. */
#ifndef ENVRACE_TOOLS_DOCTOR_TRIALS_H
#define ENVRACE_TOOLS_DOCTOR_TRIALS_H

#include <stdbool.h>

#define TRIAL_VARIABLE "DOCTOR_SETTING"
#define TRIAL_WRITER "trial_writer"

/* Run the trial "race", "locked" or "libc" in this process. False if there is no such trial, or
 * its threads could not start. */
bool trial_run(const char *name);

#endif
