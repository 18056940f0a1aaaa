/* The test-only module that the patch adds to a crate with no convention that can serve. */
#ifndef ENVRACE_PATCH_LOCK_MODULE_H
#define ENVRACE_PATCH_LOCK_MODULE_H

#include "patch/rust_crate.h"

#define LOCK_MODULE_NAME "test_env_lock"

/* The module holds only what is asked for. */
enum module_feature {
    MODULE_VARIABLE = 1 << 0, /* a guard for one variable; implied by a list of them */
    MODULE_FOLDER = 1 << 1,
    MODULE_UMASK = 1 << 2,
    MODULE_NESTING = 1 << 3 /* one test calls another */
};

struct lock_module {
    unsigned features;
    VEC(const char *) variables; /* that a writer's guard puts back, as Rust literals */
    const char *indent_step;
};

/* NAME as a Rust string literal; NULL unless it is printable ASCII. */
const char *lock_module_literal(struct arena *arena, const char *name);

/* The module that an earlier patch added to CRATE, or NULL. */
const struct item *lock_module_find(const struct crate *crate);

/* How FUNCTION names the module: from the crate's root, unless a lint objects to that. */
const char *lock_module_path(const struct crate *crate, const struct item *function);

/* False if an earlier patch's module has been edited, and lets no test call another. */
bool lock_module_can_nest(struct arena *arena, const struct crate *crate);

/* Add MODULE to CRATE's root file, or widen the earlier one unless someone has edited it. */
void lock_module_add(struct arena *arena, const struct crate *crate, struct lock_module *module);

#endif
