/* What of the user's a test could fall back on, once it no longer finds a leftover. */
#ifndef ENVRACE_PATCH_FALLBACK_H
#define ENVRACE_PATCH_FALLBACK_H

#include "analysis/races/races.h"

/*
 * Why TEST may reach the user's data if the resource LEFTOVER is put back, or NULL. Data that does
 * not exist yet shows no damage, so it is enough that the test has the means: a value of the
 * user's, and a way out of its process. IS_CACHED: other tests may use what it makes of LEFTOVER.
 */
const char *fallback_find(const char *leftover, bool is_cached, const struct races *races,
                          const struct party *test, struct arena *arena);

#endif
