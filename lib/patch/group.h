/* Tests that races tie together, and the ways to keep them apart. */
#ifndef ENVRACE_PATCH_GROUP_H
#define ENVRACE_PATCH_GROUP_H

#include "patch/needs.h"

/* One function, which may stand for several tests. */
struct group_member {
    const struct item *function;
    VEC(const struct part *) parts;
    bool writes;
    bool may_panic; /* it should, or it was seen to fail */
};

/* No function is in two groups of a crate, so each test takes one lock and none can be crossed. */
struct group {
    struct crate *crate;
    VEC(struct need *) needs;
    VEC(struct group_member) members;
    struct arena *arena;
};

/* rustfmt's default, which the added lines keep to. */
enum {
    RUST_LINE_WIDTH = 100
};

/* The suite's conventions. Each edits the sources if it can serve, and else returns false. */
bool convention_static_lock(const struct group *group, const struct workspace *workspace);
bool convention_serial_test(const struct group *group);
bool convention_serial_test_elsewhere(const struct group *group); /* only other tests use it */
bool convention_temp_env(const struct group *group);

#endif
