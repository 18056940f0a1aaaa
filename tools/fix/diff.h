/* A patch as text for `git apply`, made by the system's diff. */
#ifndef ENVRACE_TOOLS_FIX_DIFF_H
#define ENVRACE_TOOLS_FIX_DIFF_H

#include "patch/patch.h"

struct diff {
    VEC(char) text; /* with no NUL at its end */
    size_t files;
    size_t added;
    size_t removed;
};

/* Paths start at the top of the git repository around WORKSPACE_ROOT, or else at that folder. */
bool diff_make(const struct patch *patch, const char *workspace_root, const char *scratch,
               struct diff *diff, struct error *error);

#endif
