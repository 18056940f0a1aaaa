/* Which image each spawn, fork and exec became. */
#ifndef ENVRACE_ANALYSIS_MODEL_CHILDREN_H
#define ENVRACE_ANALYSIS_MODEL_CHILDREN_H

#include "analysis/model/model.h"

void children_link(struct model *model);

/* Whether START made a child in which the library never ran. */
bool children_is_untraced(const struct access *start);

/* Whether START gave its child a value of NAME, or none, whatever the parent had. */
bool children_overrides(const struct access *start, const char *name);

/* The exec that a forked child made, or START itself. */
const struct access *children_final_start(const struct access *start);

/* Whether a test made START, or one of the starts that led to it. START may be NULL. */
bool children_serves_test(const struct access *start);

/* The program that START ran in the end. */
const char *children_program(const struct access *start);

#endif
