/* Whether a report passes. */
#ifndef ENVRACE_REPORT_GATE_H
#define ENVRACE_REPORT_GATE_H

#include "report/report.h"

enum gate_result {
    GATE_PASSED,
    GATE_UNSURE,
    GATE_TRIPPED
};

/* Judge REPORT by its fail_on, once the accepted races are set aside. Sets its `unfinished`, and
 * adds the blind spot or note that explains the result. */
enum gate_result gate_judge(struct report *report);

#endif
