/* The items that a patch adds to test code. Each goes to the nearest module around its users. */
#ifndef ENVRACE_PATCH_ADDITIONS_H
#define ENVRACE_PATCH_ADDITIONS_H

#include "patch/rust/workspace.h"

struct added_item {
    const struct crate *crate;
    const struct item *item;     /* it has no tokens */
    const struct item *imported; /* what it stands for, if it is a `use` */
};

/* Those of one patch. */
struct additions {
    struct workspace *workspace;
    struct arena *arena;
    VEC(struct added_item) added;
};

/*
 * An item as rustfmt leaves it, without its last line's end. A tab stands for one step of indent,
 * and `@` for the path of std. An `=` with a vertical tab after it is where a long line may break.
 * A form feed starts a second item.
 */
struct addition {
    const char *name;
    const char *comment; /* one line */
    const char *code;
};

/* Let all of USERS name ADDITION, unless they see an item of its name. It may be used twice. */
void additions_provide(struct additions *additions, const struct crate *crate,
                       const struct addition *addition, const item_list *users);

/* Whether ADDITION would serve USERS with no alias of std and no lint allowed, as a macro must. */
bool additions_is_plain(const struct additions *additions, const struct crate *crate,
                        const struct addition *addition, const item_list *users);

/* Import ITEM into each module where several of USERS would repeat a long path. */
void additions_import(struct additions *additions, const struct crate *crate,
                      const struct item *item, const item_list *users);

/* As scope_path_to(), but for those imports. */
const char *additions_path_to(const struct additions *additions, const struct crate *crate,
                              const struct item *item, const struct item *user);

/* The item called NAME that USER sees, in the sources or added to them; or NULL. */
const struct item *additions_find(const struct additions *additions, const struct crate *crate,
                                  const char *name, const struct item *user);

/* How USER names that item. */
const char *additions_path(const struct additions *additions, const struct crate *crate,
                           const char *name, const struct item *user);

bool additions_name_is_free(const struct additions *additions, const struct crate *crate,
                            const char *name);

/* STEM, with a number after it if that name is taken. */
const char *additions_free_name(const struct additions *additions, const struct crate *crate,
                                const char *stem);

/* Whether ITEM's source is compiled a second time, by another crate or as another module. */
bool additions_is_shared(const struct additions *additions, const struct crate *crate,
                         const struct item *item);

#endif
