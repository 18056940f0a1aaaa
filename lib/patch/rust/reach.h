/* Which functions may come to use an item. It goes by names alone, so it errs towards more. */
#ifndef ENVRACE_PATCH_REACH_H
#define ENVRACE_PATCH_REACH_H

#include "patch/rust/rust_crate.h"

struct reach {
    const struct crate *crate;
    item_list items; /* the first is where it started */
};

struct reach reach_find(const struct crate *crate, const struct item *item);
bool reach_holds(const struct reach *reach, const struct item *item);

/* The item of REACH that TOKEN, in USER, may name; or NULL. */
const struct item *reach_named_by(const struct reach *reach, const struct item *user,
                                  const struct token *token);

/* Whether a parameter of FUNCTION names an item of REACH, which then runs before its first line. */
bool reach_by_fixture(const struct reach *reach, const struct item *function);

/* Whether ITEM is a static whose type is a mutex or a read-write lock; and one of test code. */
bool item_is_lock(const struct item *item);
bool item_is_test_lock(const struct item *item);

/* Whether ITEM itself has one of serial_test's attributes. */
bool item_has_serial_mark(const struct item *item);

#endif
