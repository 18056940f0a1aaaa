/* Where a report goes, and in which formats. */
#ifndef ENVRACE_TOOLS_STEPS_REPORT_OUTPUTS_H
#define ENVRACE_TOOLS_STEPS_REPORT_OUTPUTS_H

#include "audit/formats/formats.h"
#include "options/options.h"

struct destination {
    const char *path; /* NULL: the command's own stream */
    const struct format *format;
};

/* Zero-initialise it. */
struct report_outputs {
    VEC(struct destination) destinations;
    VEC(const struct format *) formats;
    const struct format *unused_format; /* the last one since the last --output */
    enum color_choice color;
    struct output_options options;
    bool is_audit;
    const struct audit *audit; /* then it is written in place of its report */
};

/* Pair each --output with its format, and check that it can be written. Creates nothing. */
bool report_outputs_prepare(struct report_outputs *outputs, const struct options *options,
                            struct error *error);
void report_outputs_free(struct report_outputs *outputs);

/* Whether report.variables must be filled. */
bool report_outputs_need_variables(const struct report_outputs *outputs);

/* One that fails does not keep the others from being written. */
bool report_outputs_write(const struct report_outputs *outputs, const struct report *report,
                          FILE *out, struct error *error);

/* If the report went only to files, sum it up on stderr: a CI step that fails should say why. */
void report_outputs_explain(const struct report_outputs *outputs, const struct report *report);

#endif
