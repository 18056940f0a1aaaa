/* What the user asked of a subcommand, by flags and by settings. */
#ifndef ENVRACE_TOOLS_OPTIONS_OPTIONS_H
#define ENVRACE_TOOLS_OPTIONS_OPTIONS_H

#include "patch/style.h"
#include "report/report.h"

#define DEFAULT_BUDGET_SECONDS 120.0

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER
};

struct given_option {
    const struct option_row *row;
    const char *value; /* NULL if it takes none */
    bool is_setting;
};

typedef VEC(const char *) path_list;

struct options {
    const char *name;     /* of the subcommand, as its messages begin: "envrace run" */
    const char *subject;  /* a race's id, or a test's name */
    char *const *command; /* NULL if none was given */
    path_list traces;

    /* The settings, then the flags. The order matters to --format and --output, which are read
     * from here; the fields below hold the rest. */
    VEC(struct given_option) given;

    const char *trace;
    uint32_t run;
    bool no_confirm;
    double budget;
    unsigned depth; /* these two are 0 by default */
    unsigned jobs;

    bool sequential;
    bool build_tools;
    bool variables;
    bool verbose;
    enum color_choice color;
    const char *source_root;

    enum fail_on fail_on;
    path_list baselines;
    path_list suppressions;
    const char *write_baseline;
    const char *prune_baseline;

    bool apply;
    enum patch_style style;
    const char *patch_file;
    const char *action;
    const char *trial;
};

#endif
