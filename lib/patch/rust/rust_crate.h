/* The modules, functions and statics of one crate, found from its root file. */
#ifndef ENVRACE_PATCH_RUST_CRATE_H
#define ENVRACE_PATCH_RUST_CRATE_H

#include "patch/rust/rust_item.h"

struct crate {
    const char *root_path;
    const char *package;
    const char *manifest;
    int edition;
    bool is_test;            /* an integration test */
    bool has_parallel;       /* its serial_test, if any, offers #[parallel] */
    unsigned libraries;      /* a set of enum library */
    const char *settings;    /* the text of its manifests and of clippy's settings */
    size_t line_width;       /* rustfmt's */
    const struct item *root; /* NULL until crate_read() has succeeded */
    item_list items;
    struct map mentions;     /* see mentions.h */
    struct sources *sources; /* NULL until crate_read() has been tried */
};

/* Does nothing the second time. A module whose file is missing is left empty. */
bool crate_read(struct crate *crate, struct sources *sources);

/*
 * Add to FOUND the functions behind the test that libtest calls NAME: several if cfg or a macro
 * chooses between them, and none if another crate's macro writes it. A case of rstest or test-case
 * leads to its function.
 */
void crate_find_test(const struct crate *crate, const char *name, item_list *found);

/* Whether its settings or its root's attributes hold WORD, such as a lint. `_` matches `-` too. */
bool crate_mentions(const struct crate *crate, const char *word);

bool crate_has_file(const struct crate *crate, const struct source_file *file);

/* The last name of the path that starts the attribute at HASH. */
const struct token *attribute_name(const struct token *hash);

/* The `#` of ITEM's attribute whose path ends in NAME, or NULL. A macro's call may hand it in. */
const struct token *item_attribute(const struct item *item, const char *name);

/* Whether FUNCTION's source stands for several tests: it has parameters, or lies in a macro. */
bool item_has_instances(const struct item *function);

/* The last token of the brace and the inner attributes that start ITEM's body. */
const struct token *item_opening(const struct item *item);

bool items_have(const item_list *items, const struct item *item);

/* ITEM if it is a module, else the nearest around it. */
const struct item *item_module(const struct item *item);

/* Whether ITEM is OUTER or lies within it. */
bool item_is_within(const struct item *item, const struct item *outer);

/* What FUNCTION's body is indented by, beyond the function itself. */
const char *item_indent_step(struct arena *arena, const struct item *function);

/* The first token of FUNCTION's result type, or NULL if it has none. */
const struct token *item_result(const struct item *function);

/* The last token of the imports and constants that open FUNCTION, or else item_opening(). */
const struct token *item_imports_end(const struct item *function);

/* Make STATEMENT the first of FUNCTION after those. */
void item_add_first(struct arena *arena, const struct item *function, const char *statement);

#endif
