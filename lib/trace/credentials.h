/* Telling a credential by its variable's name and its value, for the library and the tools. */
#ifndef ENVRACE_TRACE_CREDENTIALS_H
#define ENVRACE_TRACE_CREDENTIALS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    SHORTEST_DISTINCTIVE = 8
};

enum credential_sign {
    SIGN_OF_SETTING, /* it is known to be none */
    SIGN_NONE,
    SIGN_RANDOM, /* the value has a long random word, and nothing explains that */
    SIGN_NAMED   /* the name says so, or the value has a login */
};

/* NAME ends at its NUL or at '='. */
enum credential_sign credential_sign_of(const char *name, const char *value);

/* Whether VALUE holds a URL such as redis://app:password@cache. */
bool credential_has_login(const char *value);

/* Whether these bytes of a value are unlikely to stand in a name or a program by chance, as a
 * password such as "postgres" does. */
bool credential_is_distinctive(const char *bytes, size_t length);

/* Whether VALUE starts in a folder that systems have, be it on another machine. */
bool credential_is_usual_path(const char *value);

#endif
