/* Which image each spawn, fork and exec became, and what those children read. */
#ifndef ENVRACE_ANALYSIS_MODEL_CHILDREN_H
#define ENVRACE_ANALYSIS_MODEL_CHILDREN_H

#include "analysis/model/model.h"

void offspring_link(struct model *model);

/* Whether START made a child in which the library never ran. */
bool offspring_is_untraced(const struct event *start);

/* Whether START gave its child a value of NAME, or none, whatever the parent had. */
bool offspring_overrides(const struct event *start, const char *name);

/* The exec that a forked child made, or START itself. */
const struct event *offspring_final_start(const struct event *start);

/* The program that START ran in the end. */
const char *offspring_program(const struct event *start);

/* Fill in variable->inherited for IMAGE's written variables. */
void offspring_find_inheritance(struct image *image);

#endif
