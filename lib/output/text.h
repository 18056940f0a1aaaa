/* The parts of the text report that other formats quote. */
#ifndef ENVRACE_OUTPUT_TEXT_H
#define ENVRACE_OUTPUT_TEXT_H

#include "output/page.h"

/* The parties, risk and fix of FINDING, as inert lines without colour, in VIEW's arena. */
const char *text_finding_body(struct labels *labels, const struct finding *finding);
const char *text_cause_body(struct labels *labels, const struct cause *cause);

/* In full, with a heading. */
void text_write_crash(struct text_page *page, const struct crash *crash);
void text_write_race(struct text_page *page, const struct finding *race);
void text_write_cause(struct text_page *page, const struct cause *cause);

/* The report's blind spots, warnings and notes; and a line for each of its runs. */
void text_write_remarks(struct text_page *page);
void text_write_runs(struct text_page *page);

/* Who writes and reads each variable, and under which lock. */
void text_write_variables(FILE *out, struct labels *labels);

#endif
