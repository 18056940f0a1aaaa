/* Every command's options, for the code that comes before the commands' own parsers. */
#ifndef ENVRACE_TOOLS_OPTIONS_OPTION_TABLE_H
#define ENVRACE_TOOLS_OPTIONS_OPTION_TABLE_H

#include "base/base.h"

enum option_value {
    VALUE_NONE,
    VALUE_WORD,
    VALUE_PATH,
};

struct known_option {
    const char *name; /* without its dashes; NULL ends the table */
    enum option_value value;
    /* The commands for which a setting gives its default, each between spaces. NULL for an option
     * that asks for something once, and would be wrong as a standing default. */
    const char *commands;
};

extern const struct known_option option_table[];

/* The option that WORD, such as "--form=json", stands for; or NULL. */
const struct known_option *option_table_find(const char *word);

/* Whether the word after WORD is WORD's value. */
bool option_table_takes_next(const char *word);

/* How many of the COUNT WORDS, from the first on, are options and their values. */
int option_table_count_leading(int count, char **words);

#endif
