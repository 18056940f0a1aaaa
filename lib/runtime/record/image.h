/* The record that opens an image. */
#ifndef ENVRACE_RUNTIME_RECORD_IMAGE_H
#define ENVRACE_RUNTIME_RECORD_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

void image_begin(void);

/* In a forked child: become an image of its own. */
void image_after_fork(uint32_t fork_seq, bool in_write);

/* Say what kind of program it is. */
void image_record_host(uint32_t thread);

/* It is about to have threads. So a long run keeps it if there is room, and may need that of
 * others.
 */
void image_keep(void);

/* Before each access of a long run. True if the image's modules are to be noted again. */
bool image_catch_up(void);

#endif
