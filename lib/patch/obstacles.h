/* What stops the patch from curing a race. */
#ifndef ENVRACE_PATCH_OBSTACLES_H
#define ENVRACE_PATCH_OBSTACLES_H

#include "patch/workspace.h"
#include "report/texts.h"

typedef VEC(const struct finding *) finding_list;

/* Why no lock in the tests can cure FINDING, one of FINDINGS; or NULL. */
const char *obstacles_beyond_locks(const finding_list *findings, const struct finding *finding);

/* Add to FUNCTIONS those behind TEST that may be edited. False if there are none. */
bool obstacles_place_test(const struct workspace *workspace, const struct crate *crate,
                          const char *test, item_list *functions);

/* Why the patch leaves some of FINDING, one of FINDINGS; NULL if nothing is known to stop it. */
const char *obstacles_explain(struct arena *arena, struct workspace *workspace,
                              const finding_list *findings, const struct finding *finding);

#endif
