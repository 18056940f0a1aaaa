/* From a subcommand's words to its exit status: parsing, help, settings, and then the call. */
#ifndef ENVRACE_TOOLS_OPTIONS_SUBCOMMAND_H
#define ENVRACE_TOOLS_OPTIONS_SUBCOMMAND_H

#include "options/option_table.h"

/* What may stand among and after the options. */
enum operands {
    TAKES_NOTHING,
    TAKES_COMMAND,
    TAKES_SUBJECT_AND_COMMAND,
    TAKES_TRACES,
    TAKES_TRACES_OR_COMMAND /* the command only after "--" */
};

/* What the words that are not envrace's mean after `cargo envrace`. */
enum cargo_form {
    CARGO_PLAIN,      /* the same as after `envrace` */
    CARGO_SUBCOMMAND, /* `test --lib` is for `-- cargo test --lib` */
    CARGO_TEST        /* so is `--lib`, and envrace's options may stand anywhere before "--" */
};

struct subcommand {
    const char *name;
    unsigned member; /* its FOR_ constant */
    enum operands operands;
    enum cargo_form cargo_form;
    const char *summary;  /* for `envrace --help` */
    const char *usage;    /* the help above the options */
    const char *statuses; /* the help after "Exit status: " */
    int (*run)(const struct options *options);
};

/* WORDS, which end in NULL, are those after the subcommand's name. Messages begin with NAME. */
int subcommand_run(const struct subcommand *subcommand, const char *name, bool through_cargo,
                   char **words);

/* The rest of WORDS after the options that lead them. */
char **subcommand_skip_options(const struct subcommand *subcommand, char **words);

#endif
