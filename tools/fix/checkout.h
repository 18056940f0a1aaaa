/* The only place that writes the user's sources. */
#ifndef ENVRACE_TOOLS_FIX_CHECKOUT_H
#define ENVRACE_TOOLS_FIX_CHECKOUT_H

#include "patch/patch.h"

/* The files that differ from how they were first read, with what was last written to them. */
struct checkout {
    struct patch written;
    bool was_changed; /* at some time */
};

/*
 * Make the files show PATCH and no other; an empty one puts them all back. A file that someone else
 * has changed meanwhile is never overwritten. After a failure, the others are still dealt with.
 */
bool checkout_show(struct checkout *checkout, const struct patch *patch, struct error *error);

#endif
