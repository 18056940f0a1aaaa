/*
 * What is recorded of a program without tests only when reruns are there to settle it: the uses of
 * its folder, which cost a service too much, and guesses, which alone would only raise doubts.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_PLAIN_PROGRAM_H
#define ENVRACE_RUNTIME_EVENTS_PLAIN_PROGRAM_H

/* At the first thread. It may set runtime.tries_orders. */
void plain_program_begin(void);

#endif
