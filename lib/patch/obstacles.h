/* What stops the patch from curing a race. */
#ifndef ENVRACE_PATCH_OBSTACLES_H
#define ENVRACE_PATCH_OBSTACLES_H

#include "patch/rust/workspace.h"
#include "report/texts.h"

typedef VEC(const struct finding *) finding_list;

struct obstacle {
    const char *because; /* NULL if there is none */
    const char *by_hand; /* what gets past it; NULL if the report's own advice does */
};

/* What keeps any lock in the tests from curing FINDING, one of FINDINGS. */
struct obstacle obstacles_beyond_locks(struct workspace *workspace, const finding_list *findings,
                                       const struct finding *finding);

/* Add to FUNCTIONS those behind TEST that may be edited. False if there are none. */
bool obstacles_place_test(const struct workspace *workspace, const struct crate *crate,
                          const char *test, item_list *functions);

/* Why the patch leaves some of FINDING, one of FINDINGS, as far as the sources tell. */
struct obstacle obstacles_explain(struct arena *arena, struct workspace *workspace,
                                  const finding_list *findings, const struct finding *finding);

/* The same where only trying the lock has shown that it DID_HARM, or else that it does no good. */
struct obstacle obstacles_of_failed_lock(const struct finding *finding, bool did_harm);

#endif
