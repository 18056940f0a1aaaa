/* The record that opens an image. */
#ifndef ENVRACE_RUNTIME_RECORD_IMAGE_H
#define ENVRACE_RUNTIME_RECORD_IMAGE_H

#include <stdint.h>

void image_begin(void);

/* In a forked child: become an image of its own. */
void image_after_fork(uint32_t fork_seq);

#endif
