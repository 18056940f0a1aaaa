/* The items that a patch adds to test code. Each goes to the nearest module around its users. */
#ifndef ENVRACE_PATCH_ADDITIONS_H
#define ENVRACE_PATCH_ADDITIONS_H

#include "patch/rust/workspace.h"

struct added_item {
    const struct crate *crate;
    const struct item *item; /* it has no tokens */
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
 */
struct addition {
    const char *name;
    const char *comment; /* one line */
    const char *code;
};

/* Let all of USERS name ADDITION, unless they see an item of its name. It may be used twice. */
void additions_provide(struct additions *additions, const struct crate *crate,
                       const struct addition *addition, const item_list *users);

/* The item called NAME that USER sees, in the sources or added to them; or NULL. */
const struct item *additions_find(const struct additions *additions, const struct crate *crate,
                                  const char *name, const struct item *user);

/* How USER names that item. */
const char *additions_path(const struct additions *additions, const struct crate *crate,
                           const char *name, const struct item *user);

bool additions_name_is_free(const struct additions *additions, const struct crate *crate,
                            const char *name);

/* Whether ITEM's source is compiled a second time, by another crate or as another module. */
bool additions_is_shared(const struct additions *additions, const struct crate *crate,
                         const struct item *item);

#endif
