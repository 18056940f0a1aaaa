/* A program that is kept running, and answers in lines. */
#ifndef ENVRACE_SYMBOLS_COPROCESS_H
#define ENVRACE_SYMBOLS_COPROCESS_H

#include <stdbool.h>

/* COMMAND begins with a path and ends with NULL. NULL if it cannot be started. */
struct coprocess *coprocess_start(const char *const *command);
void coprocess_stop(struct coprocess *process); /* NULL is allowed */

/* Send QUESTION and a newline. */
bool coprocess_ask(struct coprocess *process, const char *question);

/* The next line, which the caller frees. NULL if none comes, or one of more than 64 KiB. */
char *coprocess_answer(struct coprocess *process);

#endif
