#include "runtime/hosts/rust_statics.h"

#include <string.h>

#include "runtime/core/text.h"

/* Their counters change all the time. A lock's name still counts in them, since the crate
 * may be the one under test. */
static const char runtime_crates[] =
    "4core* 5alloc* 12panic_unwind* 10std_detect* 6memchr* 9hashbrown* 5tokio* "
    "16parking_lot_core* 3log* 12tracing_core* 10rayon_core* 15crossbeam_epoch* 3sdd* 3scc*";

static const char *const lock_names[] = {"LOCK", "MUTEX", "MTX",   "GUARD", "SERIAL", "ENV",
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

/* A crate's symbols lie together, so the last answer usually serves. */
static bool is_runtime_crate(const char *crate)
{
    static char last[32];
    static size_t last_length;
    static bool last_answer;
    if (last_length && strncmp(crate, last, last_length) == 0)
        return last_answer;
    size_t digits = 0, letters = 0;
    for (; digits < 2 && crate[digits] >= '0' && crate[digits] <= '9'; digits++)
        letters = letters * 10 + (size_t)(crate[digits] - '0');
    size_t length = digits + letters;
    last_length = length < sizeof last && strnlen(crate, length) == length ? length : 0;
    memcpy(last, crate, last_length);
    last_answer = text_is_one_of(crate, runtime_crates);
    return last_answer;
}

static uint64_t letter_bit(char letter)
{
    return UINT64_C(1) << (letter & 63);
}

/* A binary may have thousands of statics, and most names lack the letters of most words. */
static bool has_lock_word(const char *name)
{
    uint64_t letters = 0;
    for (const char *letter = name; *letter; letter++)
        letters |= letter_bit(*letter);
    for (size_t i = 0; i < COUNT_OF(lock_names); i++) {
        const char *word = lock_names[i];
        uint64_t needed = letter_bit(word[0]) | letter_bit(word[1]) | letter_bit(word[2]);
        if ((letters & needed) == needed && strstr(name, word))
            return true;
    }
    return false;
}

enum static_rank rust_statics_rank(const char *mangled)
{
    if (!*mangled)
        return RANK_POSSIBLE;
    const char *crate = crate_of(mangled);
    if (crate && text_starts_with(crate, "3std"))
        return strstr(crate, "8ENV_LOCK") ? RANK_STD_LOCK : RANK_NEVER;
    if (crate && strstr(crate, "CALLSITE"))
        return RANK_NEVER;
    if (has_lock_word(mangled))
        return RANK_LIKELY;
    return crate && !is_runtime_crate(crate) ? RANK_POSSIBLE : RANK_NEVER;
}
