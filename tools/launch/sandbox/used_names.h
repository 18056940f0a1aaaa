/* The temporary names that reruns have used. One that comes up only once, as a random one does,
 * cannot bring two reruns together. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_USED_NAMES_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_USED_NAMES_H

#include <stdbool.h>

/* The keepers that are forked afterwards share it. NULL if there is no memory for that. */
struct used_names *used_names_new(void);
void used_names_free(struct used_names *names);

/* False if PATH is not directly in a temporary folder, or has been claimed before. */
bool used_names_claim(struct used_names *names, const char *path);

/* Whether PATH or a folder above it has been claimed. */
bool used_names_hold(const struct used_names *names, const char *path);

#endif
