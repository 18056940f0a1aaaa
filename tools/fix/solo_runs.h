/*
 * Running some tests of a binary one by one, in place of that binary.
 *
 * The request is a JSON file, with an object for each program's base name:
 *   seconds   the time limit of one run
 *   tests     for each to run, whether it has to pass
 *   free      for each test that gets no lock, whether it leaves a change behind
 * The ending of each test is added to the program's "endings".
 */
#ifndef ENVRACE_TOOLS_FIX_SOLO_RUNS_H
#define ENVRACE_TOOLS_FIX_SOLO_RUNS_H

/* The path of the request. */
#define SOLO_VARIABLE "ENVRACE_SOLO"

enum solo_ending {
    SOLO_NOT_RUN,
    SOLO_FINISHED,
    SOLO_IN_COMPANY, /* it passed only with the free tests before it, or else by chance */
    SOLO_FAILED,
    SOLO_HUNG
};

/* If this program was started as an entrance, and there is a request: serve it, and exit. */
void solo_runs_take_over(char **argv);

#endif
