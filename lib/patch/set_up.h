/* A set-up in a Once runs in whichever test asks first, so every test that may ask has to be found.
 */
#ifndef ENVRACE_PATCH_SET_UP_H
#define ENVRACE_PATCH_SET_UP_H

#include "patch/rust/rust_crate.h"
#include "report/texts.h"

/*
 * The first token of FUNCTION's body that may lead to a Once in one of the functions called NAMES;
 * its last token if none does.
 */
const struct token *set_up_find_call(const struct crate *crate, const text_list *names,
                                     const struct item *function);

/* Add to TESTS all that may lead to such a Once. */
void set_up_find_callers(const struct crate *crate, const text_list *names, item_list *tests);

/*
 * The literal that the cargo configuration of CRATE's package gives the variable NAME, if its tests
 * set that value too; or NULL. Cargo reads that file only when it starts in the package's folder.
 */
const char *set_up_declared_value(struct arena *arena, const struct crate *crate, const char *name);

#endif
