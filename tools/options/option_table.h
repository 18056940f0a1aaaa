/* The one table of options, from which the parsing, the help and the settings all come. */
#ifndef ENVRACE_TOOLS_OPTIONS_OPTION_TABLE_H
#define ENVRACE_TOOLS_OPTIONS_OPTION_TABLE_H

#include <stdio.h>

#include "options/options.h"

/* The subcommands, as members of a set. */
enum {
    FOR_RUN = 1 << 0,
    FOR_REPLAY = 1 << 1,
    FOR_WHY = 1 << 2,
    FOR_FIX = 1 << 3,
    FOR_AUDIT = 1 << 4,
    FOR_REPORT = 1 << 5,
    FOR_PACK = 1 << 6,
    FOR_INIT = 1 << 7,
    FOR_DOCTOR = 1 << 8,
    FOR_ALL = (1 << 9) - 1
};

/* Check GIVEN's value, and keep it in FIELD. */
typedef bool option_taker(const struct given_option *given, void *field, struct error *error);

/* An option that means different things to different subcommands has a row for each. */
struct option_row {
    const char *name;        /* without its dashes; NULL ends the table */
    const char *placeholder; /* of its value, in the help; NULL if it takes none */
    unsigned subcommands;
    bool has_setting;   /* false where a standing default would be wrong */
    option_taker *take; /* NULL: it is only noted in options.given */
    size_t field;       /* an offset in struct options */
    const char *help;   /* NULL: not for users */
};

extern const struct option_row option_table[];

/* The first row called NAME that serves one of SUBCOMMANDS; or NULL. */
const struct option_row *option_table_find(const char *name, unsigned subcommands);

bool option_row_is(const struct option_row *row, const char *name);
bool option_row_takes_path(const struct option_row *row);

/* Whether a flag NAME is in options.given. */
bool options_have_flag(const struct options *options, const char *name);

/* Fill the fields of OPTIONS from options.given, and the defaults. */
bool options_take_given(struct options *options, struct error *error);

/* GIVEN as one word: "--budget=30". */
char *option_word(struct arena *arena, const struct given_option *given);

void option_table_write_help(FILE *out, unsigned subcommand);

#endif
