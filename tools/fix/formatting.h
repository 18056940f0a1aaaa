/* Indenting a body can push its lines past the margin. A file that rustfmt accepted still must. */
#ifndef ENVRACE_TOOLS_FIX_FORMATTING_H
#define ENVRACE_TOOLS_FIX_FORMATTING_H

#include "patch/patch.h"

/* Format each file of PATCH whose old text rustfmt leaves as it is. Without rustfmt, none. */
void formatting_keep(struct patch *patch, const struct workspace *workspace, const char *scratch);

#endif
