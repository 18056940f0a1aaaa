/* serial_test's keys, which no trace holds: they are read from the line of the attribute. */
#ifndef ENVRACE_REPORT_SERIAL_KEYS_H
#define ENVRACE_REPORT_SERIAL_KEYS_H

#include "report/report.h"

/*
 * In the findings and suspects, replace each #[serial] of unknown key by one lock for each key
 * that its test has in the source. Without the source, or without lines, nothing changes. The
 * locks' names stay, so that ids and baselines do not depend on the source being there.
 */
void serial_keys_find(struct report *report);

#endif
