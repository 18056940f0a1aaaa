#include "trace/credentials.h"

#include "trace/public_names.h"
#include "trace/word_list.h"

enum {
    SHORTEST_RANDOM_WORD = 12,
    SHORTEST_PASSPHRASE = 20,
    FINGERPRINT_DIGITS = 40,
    NAME_BYTES = 128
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

/* Named like credentials, but they open nothing, or the program that they lead to has the secret.
 */
static const char misnamed[] = "SSH_AUTH_SOCK SSH_ASKPASS* GIT_ASKPASS SUDO_ASKPASS "
                               "VSCODE_GIT_ASKPASS_* STARSHIP_SESSION_KEY KITTY_PUBLIC_KEY";

/* Desktops, terminals, prompts and runners give their windows and jobs random names. */
static const char bookkeeping[] =
    "WT_* WSL* GNOME_* KDE_* KONSOLE_* HYPRLAND_* SESSION_MANAGER ICEAUTHORITY XAUTHORITY VSCODE_* "
    "ITERM_* XPC_* LAUNCHINSTANCEID SECURITYSESSIONID ALACRITTY_* KITTY_* WEZTERM_* WARP_* TMUX* "
    "ATUIN_* P9K_* _P9K_* DIRENV_WATCHES __MISE_* NIX_* GITHUB_ACTION* GITHUB_ACTOR "
    "GITHUB_TRIGGERING_ACTOR GITHUB_REPOSITORY_OWNER GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH "
    "GITHUB_STATE GITHUB_STEP_SUMMARY RUNNER_*";

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static bool is_lower(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

/* Whether one of the words of the upper-case NAME is one of WORDS, or ends in one of ENDINGS. */
static bool has_word(const char *name, const char *words, const char *endings)
{
    char word[NAME_BYTES];
    for (size_t length; *name; name += length ? length : 1) {
        for (length = 0; is_upper(name[length]); length++)
            word[length] = name[length];
        word[length] = '\0';
        if (length && text_is_one_of(word, words))
            return true;
        for (size_t i = 0; i < length; i++) {
            if (text_is_one_of(word + i, endings))
                return true;
        }
    }
    return false;
}

static bool is_named_like_credential(const char *name)
{
    return has_word(name,
                    "TOKENS PASSPHRASE PASSCODE PWD PW CRED CREDS CREDENTIAL* PIN PAT JWT DSN "
                    "PRIVATE WEBHOOK AUTHORIZATION",
                    "TOKEN SECRET* PASSW* PASS KEY AUTH");
}

/* Commits, jobs, containers and downloads have random names too. */
static bool is_named_like_label(const char *name)
{
    return has_word(name, "ID NAME SHA COMMIT REF REVISION VERSION CHECKSUM DIGEST FINGERPRINT",
                    "");
}

/* Container images name the public key that signed their contents so. */
static bool is_key_fingerprint(const char *name, const char *value)
{
    size_t digits = 0;
    while (is_digit(value[digits]) || (value[digits] >= 'A' && value[digits] <= 'F'))
        digits++;
    return digits == FINGERPRINT_DIGITS && text_is_one_of(name, "GPG_KEY GPG_KEYS");
}

static const char *skip_to(const char *text, const char *stops)
{
    while (*text && !strchr(stops, *text))
        text++;
    return text;
}

bool credential_has_login(const char *value)
{
    for (const char *at = value; *at; at++) {
        if (*at == ':' && strncmp(at, "://", strlen("://")) == 0) {
            /* A password may hold a slash that nobody escaped. */
            const char *user_end = skip_to(at + strlen("://"), ":@/ ");
            if (*user_end == ':' && *skip_to(user_end, "@ ") == '@')
                return true;
        }
        /* Database drivers have their own ways to write one. */
        if ((*at == '@' && text_is_one_of(at, "@tcp(*") && skip_to(value, ":") < at) ||
            ((*at == 'P' || *at == 'p') && text_is_one_of(at + 1, "assword=*") &&
             at[strlen("password=")]))
            return true;
    }
    return false;
}

static bool has_random_word(const char *value)
{
    for (const char *word = value; *word;) {
        size_t length = 0, digits = 0;
        for (; is_digit(word[length]) || is_upper(word[length]) || is_lower(word[length]); length++)
            digits += is_digit(word[length]);
        if (length >= SHORTEST_RANDOM_WORD && digits && digits < length)
            return true;
        word += length ? length : 1;
    }
    return false;
}

bool credential_is_usual_path(const char *value)
{
    return *value == '/' &&
           text_is_one_of(value + 1,
                          "home/* root/* run/* tmp/* var/* usr/* opt/* etc/* mnt/* nix/* snap/* "
                          "__w/* github/* Users/* Applications/* Library/* System/* private/*");
}

bool credential_is_distinctive(const char *bytes, size_t length)
{
    bool has_digit = false, has_upper = false, has_lower = false, has_underscore = false;
    for (size_t i = 0; i < length; i++) {
        has_digit |= is_digit(bytes[i]);
        has_upper |= is_upper(bytes[i]);
        has_lower |= is_lower(bytes[i]);
        has_underscore |= bytes[i] == '_';
    }
    return length >= SHORTEST_DISTINCTIVE && (has_digit || (has_upper && has_lower) ||
                                              (length >= SHORTEST_PASSPHRASE && !has_underscore));
}

enum credential_sign credential_sign_of(const char *name, const char *value)
{
    char upper[NAME_BYTES];
    size_t length = 0;
    for (; name[length] && name[length] != '=' && length < sizeof upper - 1; length++)
        upper[length] = (char)(is_lower(name[length]) ? name[length] - 'a' + 'A' : name[length]);
    upper[length] = '\0';

    if (credential_has_login(value))
        return SIGN_NAMED;
    if (!*value || text_is_one_of(value, "0 1 true false") || is_public_name(name, length) ||
        text_is_one_of(upper, misnamed) || is_key_fingerprint(upper, value))
        return SIGN_OF_SETTING;
    if (is_named_like_credential(upper))
        return SIGN_NAMED;
    if (text_is_one_of(upper, settings) || is_mere_setting(value))
        return SIGN_OF_SETTING;
    if (!has_random_word(value))
        return *value == '/' && has_word(upper, "DIRS HOME ROOT", "PATH DIR") ? SIGN_OF_SETTING
                                                                              : SIGN_NONE;
    return is_named_like_label(upper) || text_is_one_of(upper, bookkeeping) ||
                   credential_is_usual_path(value)
               ? SIGN_NONE
               : SIGN_RANDOM;
}
