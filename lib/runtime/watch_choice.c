#include "runtime/watch_choice.h"

#include <string.h>

#include "runtime/text.h"

/* Their statics change all the time and guard no user's variable. */
static const char runtime_crates[] =
    "3std* 4core* 5alloc* 4test* 12panic_unwind* 10std_detect* 6memchr* 9hashbrown* 5tokio* "
    "16parking_lot_core* 3log* 12tracing_core* 10rayon_core* 15crossbeam_epoch* 3sdd* 3scc*";

static const char *const lock_words[] = {"LOCK", "MUTEX", "MTX",   "GUARD", "SERIAL", "ENV",
                                         "SEM",  "lock",  "mutex", "ONCE",  "INIT"};

/* The length-prefixed name of the crate that a Rust symbol belongs to, or NULL. */
static const char *crate_of(const char *name)
{
    while (name[0] == '_' && name[1] == '_')
        name++;
    if (text_starts_with(name, "_ZN"))
        return name + 3;
    if (!text_starts_with(name, "_R"))
        return NULL;
    const char *root = strstr(name, "Cs");
    const char *end = root ? strchr(root, '_') : NULL;
    return end ? end + 1 : "";
}

enum static_rank watch_rank(const char *mangled)
{
    if (!*mangled)
        return RANK_POSSIBLE;
    const char *crate = crate_of(mangled);
    if (crate && text_starts_with(crate, "3std") && strstr(crate, "8ENV_LOCK"))
        return RANK_STD_LOCK;
    if (crate && (text_is_one_of(crate, runtime_crates) || strstr(crate, "CALLSITE")))
        return RANK_NEVER;
    for (size_t i = 0; i < COUNT_OF(lock_words); i++) {
        if (strstr(mangled, lock_words[i]))
            return RANK_LIKELY;
    }
    return crate ? RANK_POSSIBLE : RANK_NEVER;
}
