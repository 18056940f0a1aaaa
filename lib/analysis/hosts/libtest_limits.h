/* The ways in which a libtest binary's tests can fail to be told apart. */
#ifndef ENVRACE_ANALYSIS_HOSTS_LIBTEST_LIMITS_H
#define ENVRACE_ANALYSIS_HOSTS_LIBTEST_LIMITS_H

#include "analysis/model/model.h"

/* Why IMAGE's tests are not known by their names, to follow the program's name; or NULL. */
const char *libtest_obstacle(const struct image *image);

#endif
