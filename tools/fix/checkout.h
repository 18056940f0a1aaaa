/* The user's sources while a patch is tried on them. Unless it is kept, it is taken back. */
#ifndef ENVRACE_TOOLS_FIX_CHECKOUT_H
#define ENVRACE_TOOLS_FIX_CHECKOUT_H

#include "patch/patch.h"

struct checkout {
    const char *root;     /* NULL unless it is open */
    int root_fd;          /* holds the lock that keeps another `fix --apply` out */
    struct patch written; /* the files that differ from how they were first read */
    bool was_changed;     /* at some time */
};

/* Get ready to change the files under ROOT. Takes back the patch that a killed `fix` left there. */
bool checkout_open(struct checkout *checkout, const char *root, struct error *error);

/*
 * Make the files show PATCH and no other; an empty one puts them all back. A file that someone else
 * has changed meanwhile is never overwritten. After a failure, the others are still dealt with.
 */
bool checkout_show(struct checkout *checkout, const struct patch *patch, struct error *error);

/* What the files show now is to stay. */
bool checkout_keep(struct checkout *checkout, struct error *error);

void checkout_close(struct checkout *checkout);

#endif
