/* One access, as the findings model has it. */
#ifndef ENVRACE_REPORT_ACCESSES_H
#define ENVRACE_REPORT_ACCESSES_H

#include "report/report.h"
#include "rerun/recording.h"

/* LOCKSETS may be NULL. */
struct report_access describe_touch(struct locksets *locksets, const struct touch *touch,
                                    bool by_thread, bool with_stack);

/* The same with its stack, in the model's arena. */
const struct report_access *describe_kept_touch(struct locksets *locksets,
                                                const struct touch *touch, bool by_thread);

#endif
