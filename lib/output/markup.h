/* Text inside XML and HTML. */
#ifndef ENVRACE_OUTPUT_MARKUP_H
#define ENVRACE_OUTPUT_MARKUP_H

#include <stdio.h>

/* Write inert LINES as an element's content or a quoted attribute's value. */
void markup_write(FILE *out, const char *lines);

#endif
