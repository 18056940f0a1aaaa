/* An audit in each format that it has. None checks for write errors. */
#ifndef ENVRACE_AUDIT_FORMATS_FORMATS_H
#define ENVRACE_AUDIT_FORMATS_FORMATS_H

#include "audit/sites.h"
#include "output/labels.h"

typedef void audit_writer(FILE *out, const struct audit *audit,
                          const struct output_options *options);

audit_writer audit_write_text;
audit_writer audit_write_json;
audit_writer audit_write_sarif;
audit_writer audit_write_github;

/* "7 places write the environment: 2 unsound, 1 threaded, 2 alone, 2 not run" */
const char *audit_summary(struct labels *labels, const struct audit *audit);

/* "set_var of A and B" */
const char *audit_site_title(struct labels *labels, const struct audit_site *site);

/* SITE's evidence and fix, as inert lines without colour. */
const char *audit_site_body(struct labels *labels, const struct audit_site *site);

#endif
