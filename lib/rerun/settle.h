/* Reaching a verdict on each race of a recording, by reruns. */
#ifndef ENVRACE_RERUN_SETTLE_H
#define ENVRACE_RERUN_SETTLE_H

#include "rerun/settler.h"

void settle(struct recording *recording, struct runner *runner, struct settle_options *options);

#endif
