/* Source lines from Apple's atos. Needs no Apple header, so it works on any OS. */
#ifndef ENVRACE_SYMBOLS_ATOS_H
#define ENVRACE_SYMBOLS_ATOS_H

#include "symbols/object.h"

/*
 * Read one line of atos's output, such as "run (in app) (/src/app.c:12)". False if it names no
 * function. The strings go into ARENA.
 */
bool atos_parse(const char *line, struct arena *arena, struct source_frame *frame);

/* Keep PROGRAM running on the file at PATH, as it is slow to start. NULL if it cannot be started.
 */
struct atos *atos_start(const char *program, const char *path, const char *architecture);
void atos_stop(struct atos *atos); /* NULL is allowed */

/* As object_frames(). Adds nothing once atos has ended or stopped answering. */
void atos_frames(struct atos *atos, uint64_t address, struct source_frames *frames);

#endif
