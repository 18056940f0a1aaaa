/* The tests that run a function as part of their own work. Where in doubt, it errs towards more. */
#ifndef ENVRACE_PATCH_CALLERS_H
#define ENVRACE_PATCH_CALLERS_H

#include "patch/rust/rust_crate.h"

struct callers {
    item_list tests;
    /* It is also named in a closure, a macro or a table, or handed on: any thread may run it. */
    bool escapes;
};

/* Follows calls through helpers. The caller frees the list. */
struct callers callers_find(const struct crate *crate, const struct item *function);

/* Whether one of TESTS runs another test, or may be run by one. */
bool callers_involve(const struct crate *crate, const item_list *tests);

#endif
