/* The inherited values that are not masked, in a command line or in a quoted failure. */
#ifndef ENVRACE_TRACE_PUBLIC_NAMES_H
#define ENVRACE_TRACE_PUBLIC_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    SHORTEST_INHERITED_SECRET = 4
};

/*
 * Whether the LENGTH bytes at NAME name a variable that the shell, the build tool or the CI runner
 * sets to a path, a program or the project's name. A trace holds those anyway. Few are listed by
 * their start, since a family such as CARGO_ or GITHUB_ has tokens in it.
 */
static inline bool is_public_name(const char *name, size_t length)
{
    static const char names[] =
        "_ PATH PWD OLDPWD HOME TMPDIR SHELL USER LOGNAME LANG TERM LD_PRELOAD LD_LIBRARY_PATH "
        "DYLD_* ENVRACE_* CARGO CARGO_HOME CARGO_PKG_* CARGO_MANIFEST_* CARGO_CRATE_NAME "
        "CARGO_BIN_* CARGO_TARGET_DIR CARGO_TARGET_TMPDIR OUT_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN "
        "RUSTUP_TOOLCHAIN_SOURCE RUST_BACKTRACE VIRTUAL_ENV GITHUB_WORKSPACE GITHUB_REPOSITORY "
        "GITHUB_JOB RUNNER_WORKSPACE RUNNER_TEMP INPUT_COMMAND ";
    for (const char *listed = names; *listed; listed = strchr(listed, ' ') + 1) {
        size_t same = 0;
        while (same < length && listed[same] == name[same] && listed[same] != ' ')
            same++;
        if (listed[same] == '*' || (same == length && listed[same] == ' '))
            return true;
    }
    return false;
}

/* With CI=true inherited, `true` is far more likely a word of the text's own. */
static inline bool is_mere_setting(const char *value)
{
    static const char words[] =
        "true false none null auto always never default debug info warn "
        "error trace test main full release stable linux macos x86_64 arm64 ";
    size_t length = strlen(value);
    for (const char *word = words; *word && length >= SHORTEST_INHERITED_SECRET;
         word = strchr(word, ' ') + 1) {
        size_t same = 0;
        while (word[same] != ' ' &&
               (word[same] == value[same] || word[same] == value[same] - 'A' + 'a'))
            same++;
        if (same == length && word[same] == ' ')
            return true;
    }
    return length < SHORTEST_INHERITED_SECRET;
}

/* Whether PATH is FOLDER or above it. Source paths begin so, and the trace holds them. */
static inline bool leads_to_folder(const char *path, const char *folder)
{
    size_t same = 0;
    while (path[same] && path[same] == folder[same])
        same++;
    return *path == '/' && !path[same] &&
           (!folder[same] || folder[same] == '/' || path[same - 1] == '/');
}

#endif
