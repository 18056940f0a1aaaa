#include "symbols/cxxfilt.h"

#include <string.h>

#include "symbols/coprocess.h"
#include "symbols/demangler.h"

void cxxfilt_stop(struct cxxfilt *cxxfilt)
{
    coprocess_stop(cxxfilt->process);
    cxxfilt->process = NULL;
}

static char *ask(struct cxxfilt *cxxfilt, const char *name)
{
    char *answer =
        coprocess_ask(cxxfilt->process, name) ? coprocess_answer(cxxfilt->process) : NULL;
    if (!answer)
        cxxfilt_stop(cxxfilt);
    return answer;
}

bool cxxfilt_start(struct cxxfilt *cxxfilt)
{
    if (cxxfilt->process)
        return true;
    const char *command[] = {cxxfilt->program, "-n", NULL}; /* no underscore is to be taken off */
    cxxfilt->process = coprocess_start(command);
    char *answer = cxxfilt->process ? ask(cxxfilt, "_RNvC3app4main") : NULL;
    if (answer && strcmp(answer, "app::main") != 0)
        cxxfilt_stop(cxxfilt);
    free(answer);
    return cxxfilt->process != NULL;
}

/* ---- C++ ---- */

static bool drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || strpbrk(at, ":>}"))
        return false;
    for (unsigned depth = 0; at > name; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0) {
            *at = '\0';
            return true;
        }
    }
    return false;
}

void cxxfilt_drop_signature(char *name)
{
    if (!drop_parameters(name))
        return;
    /* A template's return type comes first, also in the names of what is declared inside it. */
    const char *start = name, *at = name;
    for (int depth = 0; *at && (depth || !starts_with(at, "operator")); at++) {
        if (depth == 0 && *at == '(' && at > start && at[-1] != ':')
            break;
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth == 0 && *at == ' ')
            start = at + 1;
    }
    memmove(name, start, strlen(start) + 1);
}

/* ---- Rust's legacy names, which c++filt takes for C++: the hash and the escapes remain ---- */

const char *cxxfilt_rust_hash(const char *name)
{
    const size_t size = strlen("::h0123456789abcdef"), length = strlen(name);
    if (length <= size || strpbrk(name, "< "))
        return NULL;
    const char *hash = name + length - size, *digits = hash + strlen("::h");
    return starts_with(hash, "::h") && !digits[strspn(digits, "0123456789abcdef")] ? hash : NULL;
}

/* The character that *TEXT begins with, escaped or not. Moves *TEXT past it. */
static char unescape(const char **text)
{
    static const char *const escapes[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
                                          ">$GT$", "($LP$", ")$RP$", ",$C$"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        if (starts_with(*text, escapes[i] + 1)) {
            *text += strlen(escapes[i] + 1);
            return escapes[i][0];
        }
    }
    char *end;
    unsigned long code = starts_with(*text, "$u") ? strtoul(*text + 2, &end, 16) : 0;
    if (code < ' ' || code > '~' || *end != '$')
        return *(*text)++;
    *text = end + 1;
    return (char)code;
}

static void finish_legacy_rust(char *name, const char *hash)
{
    char *to = name;
    for (const char *from = name; from < hash;) {
        if (starts_with(from, "_$") && (to == name || to[-1] == ':')) {
            from++;
        } else if (starts_with(from, "..")) {
            *to++ = ':';
            *to++ = ':';
            from += 2;
        } else {
            *to++ = unescape(&from);
        }
    }
    *to = '\0';
}

char *cxxfilt_demangle(struct cxxfilt *cxxfilt, const char *name)
{
    /* A name may come from a trace, and a newline in it would put the answers out of step. */
    char *answer = strpbrk(name, "\r\n") ? NULL : ask(cxxfilt, name);
    if (!answer || strcmp(answer, name) == 0) {
        free(answer);
        return NULL;
    }
    const char *hash = cxxfilt_rust_hash(answer);
    if (starts_with(name, "_Z") && hash)
        finish_legacy_rust(answer, hash);
    else if (starts_with(name, "_Z"))
        cxxfilt_drop_signature(answer);
    if (strlen(answer) > DEMANGLED_MAX_BYTES)
        memcpy(answer + DEMANGLED_MAX_BYTES - 3, "...", 4);
    return answer;
}
