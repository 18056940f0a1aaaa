/* From the analysis's own structures to the findings model. */
#ifndef ENVRACE_REPORT_FINDING_H
#define ENVRACE_REPORT_FINDING_H

#include "report/findings/sides.h"
#include "report/texts.h"

/* LOCKSETS may be NULL. */
struct report_access describe_touch(struct locksets *locksets, const struct touch *touch,
                                    bool by_thread, bool with_stack);

/* VERDICT may be NULL. */
struct finding describe_race(const struct recording *recording, const struct race *race,
                             const struct verdict *verdict);

/* The command that RECORDING's run started with. */
const char *describe_command(const struct recording *recording);
const char *describe_libc(const struct image *image);

/* Whether the run looks like a service's, whose command is not ours to suggest. */
bool describe_is_service(const struct model *model);

/* hazard.c: what the race can do on the recorded libc and on others, from its best PAIR. */
void hazard_assess(struct finding *finding, const struct races *races, const struct pair *pair);

/* lock_refs.c: the named locks at ACCESS, and those that each image's tests use. */
struct lock_refs describe_locks(struct locksets *locksets, const struct access *access);
void describe_suite_locks(struct report *report, const struct recording *recording);

/* members.c: add SIDE's party to MEMBERS. */
typedef VEC(struct member) member_list;
void describe_member(member_list *members, struct locksets *locksets, const struct race_side *side,
                     bool racing);

/* Add the members of OTHER, the same race in another process, that KEPT lacks. */
void members_merge(struct arena *arena, struct finding *kept, const struct finding *other);

void coverage_assess(struct report *report, const struct recording *recording);
void variables_describe(struct report *report, const struct recording *recording, bool with_lanes);

#endif
