/* Readers that no recording shows: tests that are ignored, left out of the build or switched off.
 */
#ifndef ENVRACE_PATCH_UNSEEN_H
#define ENVRACE_PATCH_UNSEEN_H

#include "analysis/races/use.h"
#include "patch/rust/rust_crate.h"

/*
 * Why code of CRATE that did not run in IMAGE could read HISTORY's resource, in a test that comes
 * after WRITER by name; or NULL. With IS_STRICT any such code counts, whatever it seems to read.
 */
const char *unseen_reader(struct arena *arena, const struct crate *crate, const struct image *image,
                          const struct history *history, const char *writer, bool is_strict);

#endif
