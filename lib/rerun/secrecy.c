#include "rerun/secrecy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/base.h"
#include "trace/public_names.h"
#include "trace/word_list.h"

enum {
    SHORTEST_RANDOM_WORD = 12
};

/* What libc, runtimes, harnesses and terminals read for themselves, beside the public names. */
static const char settings[] =
    "LC_* LANGUAGE TZ TZDIR MALLOC_* GLIBC_TUNABLES TMP TEMP XDG_* HOSTNAME DISPLAY EDITOR VISUAL "
    "PAGER TERM_* TERMINFO* COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR* LS_COLORS "
    "DBUS_SESSION_BUS_ADDRESS RUST_LOG* RUST_TEST_* RUST_MIN_STACK RUST_LIB_BACKTRACE RUSTC* "
    "RUSTDOC* RUSTFLAGS RUSTUP_* CARGO_BUILD_* CARGO_PROFILE_* CARGO_TARGET_* CARGO_TERM_* "
    "CARGO_LLVM_COV* CARGO_MAKEFLAGS NEXTEST* INSTA_* PROPTEST_* LLVM_PROFILE_FILE ASAN_OPTIONS "
    "LSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS GTEST_* XML_OUTPUT_FILE PYTEST_* PYTHONHASHSEED "
    "PYTHONIOENCODING PYTHONWARNINGS GODEBUG GOFLAGS GOTRACEBACK __CF_USER_TEXT_ENCODING";

/* The program that asks for these, or the socket that answers, holds the secret. */
static const char helpers[] = "SSH_AUTH_SOCK SSH_ASKPASS GIT_ASKPASS SUDO_ASKPASS";

/* WORDS are patterns for one of the words of NAME, in any case. */
static bool has_word(const char *name, const char *const *words, size_t count)
{
    char *upper = must_copy(name), *rest = NULL;
    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    bool found = false;
    for (char *word = strtok_r(upper, "_-.0123456789", &rest); word;
         word = strtok_r(NULL, "_-.0123456789", &rest)) {
        for (size_t i = 0; i < count; i++)
            found |= fnmatch(words[i], word, 0) == 0;
    }
    free(upper);
    return found;
}

static bool is_named_like_credential(const char *name)
{
    static const char *const words[] = {
        "*TOKEN", "TOKENS", "*SECRET*", "*PASSW*", "*PASS",   "PASSPHRASE", "PASSCODE",
        "PWD",    "PW",     "*KEY",     "*AUTH",   "CRED",    "CREDS",      "CREDENTIAL*",
        "PIN",    "PAT",    "JWT",      "DSN",     "PRIVATE", "WEBHOOK",    "AUTHORIZATION"};
    return has_word(name, words, COUNT_OF(words));
}

bool secrecy_has_login(const char *value)
{
    /* A password may hold a slash that nobody escaped. */
    for (const char *at = value; (at = strstr(at, "://"));) {
        at += strlen("://");
        size_t user = strcspn(at, ":@/ ");
        if (at[user] == ':' && at[user + strcspn(at + user, "@ ")] == '@')
            return true;
    }
    /* Database drivers have their own ways to write one. */
    return fnmatch("*:*@tcp(*", value, 0) == 0 || fnmatch("*[Pp]assword=?*", value, 0) == 0;
}

static bool has_random_word(const char *value)
{
    for (const char *word = value; *word;) {
        size_t length = 0, digits = 0;
        for (; isalnum((unsigned char)word[length]); length++)
            digits += isdigit((unsigned char)word[length]) != 0;
        if (length >= SHORTEST_RANDOM_WORD && digits && digits < length)
            return true;
        word += length ? length : 1;
    }
    return false;
}

/* Commits, jobs and containers have random names too. */
static bool is_named_like_label(const char *name)
{
    static const char *const words[] = {"ID", "NAME", "SHA", "COMMIT", "REF", "VERSION"};
    return has_word(name, words, COUNT_OF(words));
}

static bool is_path(const char *name, const char *value)
{
    static const char *const words[] = {"*PATH", "*DIR", "DIRS", "HOME", "ROOT"};
    return *value == '/' && (access(value, F_OK) == 0 ||
                             (has_word(name, words, COUNT_OF(words)) && !has_random_word(value)));
}

enum secrecy secrecy_of(const char *name, const char *value)
{
    if (secrecy_has_login(value))
        return SECRECY_LIKELY;
    if (!*value || text_is_one_of(value, "0 1 true false") || is_public_name(name, strlen(name)) ||
        text_is_one_of(name, helpers))
        return SECRECY_NONE;
    if (is_named_like_credential(name))
        return SECRECY_LIKELY;
    if (text_is_one_of(name, settings) || is_mere_setting(value) || is_path(name, value))
        return SECRECY_NONE;
    return has_random_word(value) && !is_named_like_label(name) ? SECRECY_LIKELY : SECRECY_POSSIBLE;
}
