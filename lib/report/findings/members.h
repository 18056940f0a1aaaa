/* What each party of a race does and holds, over all its accesses. */
#ifndef ENVRACE_REPORT_MEMBERS_H
#define ENVRACE_REPORT_MEMBERS_H

#include "report/findings/sides.h"
#include "report/report.h"

typedef VEC(struct member) member_list;

/* Add SIDE's party to MEMBERS. */
void describe_member(member_list *members, struct locksets *locksets, const struct race_side *side,
                     bool racing);

/* Set could_race in the members of FINDING, which are all there. */
void members_widen(struct finding *finding);

/* Add the members of OTHER, the same race in another process, that KEPT lacks. */
void members_merge(struct arena *arena, struct finding *kept, const struct finding *other);

#endif
