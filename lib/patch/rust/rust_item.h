/* A module, function or static, and where it lies in its source. */
#ifndef ENVRACE_PATCH_RUST_ITEM_H
#define ENVRACE_PATCH_RUST_ITEM_H

#include "patch/rust/source_file.h"

enum item_kind {
    ITEM_MODULE,
    ITEM_FUNCTION,
    ITEM_STATIC,
    ITEM_IMPL, /* named after its type */
    ITEM_MACRO,
    ITEM_ALIAS /* `NAME as ALIAS` in an import */
};

struct item {
    enum item_kind kind;
    const char *name;
    const char *path;          /* "config::tests::reads_home"; "" for the crate itself */
    const struct item *parent; /* NULL for the crate itself */
    struct source_file *file;
    const struct token *first; /* its attributes lie from here up to head */
    const struct token *head;  /* its visibility, or else its first keyword */
    const struct token *body;  /* the brace; for a module in a file of its own, that file's edge */
    const struct token *last;
    const struct macro *macro; /* the one in whose body it lies, or NULL; see rust_macro.h */
    bool is_async;
    bool is_test;
    bool only_in_tests; /* it is compiled for tests alone */
};

typedef VEC(const struct item *) item_list;

#endif
