/* Describing the races of several recordings, and sorting them into a report's sections. */
#ifndef ENVRACE_REPORT_FINDING_LIST_H
#define ENVRACE_REPORT_FINDING_LIST_H

#include "report/texts.h"
#include "rerun/recording.h"

/* Zero-initialise it. */
struct finding_list {
    VEC(struct finding) all;
    text_list unnoticed; /* resources that only possible reads met, to no effect */
    size_t unnoticed_orders;
    unsigned unnoticed_depth; /* the least, or 0 */
    text_list screened;
};

void finding_list_add(struct finding_list *list, const struct recording *recording);

/* Frees LIST. */
void finding_list_finish(struct finding_list *list, struct report *report);

#endif
