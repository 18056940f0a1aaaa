/* The output formats. None checks for write errors: the caller asks the stream afterwards. */
#ifndef ENVRACE_OUTPUT_OUTPUT_H
#define ENVRACE_OUTPUT_OUTPUT_H

#include <stdio.h>

#include "report/report.h"

struct output_options {
    bool color;
    bool verbose;            /* every party, access and frame */
    bool variables;          /* list who uses each variable */
    const char *source_root; /* the checkout's top folder, absolute; NULL: find it */
};

typedef void output_writer(FILE *out, const struct report *report,
                           const struct output_options *options);

output_writer text_write;
output_writer json_write;
output_writer sarif_write;
output_writer github_write;
output_writer junit_write;
output_writer html_write;

#endif
