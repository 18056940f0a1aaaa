/* Keeping inherited credentials out of the names and paths that the host chooses. */
#ifndef ENVRACE_RUNTIME_CORE_SECRETS_H
#define ENVRACE_RUNTIME_CORE_SECRETS_H

#include <stddef.h>

/* At start-up, once the executable and the image's flags are known. */
void secrets_start(void);

/*
 * As memcpy, but a credential, or the start of one at the end of TEXT, becomes as much as fits of
 * its variable's name between stars: "w-*TOKEN*******". TO never holds the credential.
 */
void secrets_copy_masked(char *to, const char *text, size_t length);

#endif
