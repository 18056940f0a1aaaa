/* The baseline and suppression files that a command was given. */
#ifndef ENVRACE_TOOLS_STEPS_ACCEPTING_H
#define ENVRACE_TOOLS_STEPS_ACCEPTING_H

#include "accept/baseline.h"
#include "accept/suppressions.h"
#include "options/options.h"

struct accepting {
    path_list baseline_paths; /* these two are borrowed from the options */
    path_list suppression_paths;
    const char *rewritten_path; /* of --write-baseline or --prune-baseline; or NULL */
    enum baseline_change change;

    struct baseline *baseline;
    struct baseline *rewritten; /* what rewritten_path held */
    struct suppressions *suppressions;
};

/* Read the files, and check that the one to be rewritten can be. */
bool accepting_prepare(struct accepting *accepting, const struct options *options,
                       struct error *error);
void accepting_free(struct accepting *accepting);

/* Whether PATH is one of the files. */
bool accepting_uses(const struct accepting *accepting, const char *path);

/* Whether FINDING is accepted whatever its reruns would show. */
bool accepting_settles(const struct accepting *accepting, const struct finding *finding);

/* Move REPORT's accepted races to report.accepted, and rewrite the baseline if that was asked. */
bool accepting_apply(const struct accepting *accepting, struct report *report,
                     const struct output_options *options, struct error *error);

#endif
