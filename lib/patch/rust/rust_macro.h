/*
 * The tests that a macro_rules! writes. Macros are not expanded: each test function in a macro's
 * body is one item, which stands for all the tests that come of it. Where several could have given
 * a test its name, all of them count.
 */
#ifndef ENVRACE_PATCH_RUST_MACRO_H
#define ENVRACE_PATCH_RUST_MACRO_H

#include "patch/rust/rust_item.h"

struct macro_call {
    const struct token *name; /* followed by `!` and the arguments */
    const struct item *parent;
    size_t items_before; /* in the crate's list */
    const struct macro_call *next;
};

struct macro {
    const struct item *definition;
    struct item place; /* the parent of what it writes, within the module that holds every call */
    const struct macro_call *calls;
};

/* The last token of the name at FIRST: a word, `$name`, or paste's `[<...>]`. NULL if it is none.
 */
const struct token *macro_name_end(const struct token *first);

/* Whether a call may give ITEM, which a macro writes, the path in NAME's first LENGTH bytes. */
bool macro_gives_path(const struct item *item, const char *name, size_t length);

/* The first token in the arguments of MACRO's calls that ACCEPTS takes, or NULL. */
const struct token *macro_find_argument(const struct macro *macro,
                                        bool (*accepts)(const struct token *, const void *context),
                                        const void *context);

#endif
