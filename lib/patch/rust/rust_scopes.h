/* What a place in a crate can name, and how. */
#ifndef ENVRACE_PATCH_RUST_SCOPES_H
#define ENVRACE_PATCH_RUST_SCOPES_H

#include "patch/rust/workspace.h"

const struct token *scope_skip_attributes(const struct token *first);
const struct token *scope_skip_visibility(const struct token *head);

/* Whether a statement directly in MODULE, with no attribute, starts with the tokens TEXTS. */
bool scope_has_statement(const struct item *module, const char *texts);

/* Whether ITEM itself has a cfg, other than cfg(test). */
bool scope_has_condition(const struct item *item);

/* How USER names ITEM: from the crate's root, unless it lies beside it or a lint objects. */
const char *scope_path_to(struct arena *arena, const struct crate *crate, const struct item *item,
                          const struct item *user);

/* Whether USER can name ITEM, once the test code on the way to it is made pub(crate). */
bool scope_can_open(const struct workspace *workspace, const struct crate *crate,
                    const struct item *item, const struct item *user);

/* Make it so. */
void scope_open(const struct item *item, const struct item *user);

#endif
