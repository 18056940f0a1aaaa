#include "options/subcommand.h"

#include <string.h>

#include "common/status.h"
#include "common/usage.h"
#include "options/settings.h"
#include "output/inert.h"

struct parser {
    const struct subcommand *subcommand;
    char **words; /* those not yet read */
    struct options options;
    VEC(char *) cargo_command;
    struct error error;
    struct arena arena;
};

static bool is_word(const char *word, const char *text)
{
    return word && strcmp(word, text) == 0;
}

static bool looks_like_option(const char *word)
{
    return word && word[0] == '-' && word[1] && !is_word(word, "--");
}

/* The row for WORD, such as "--format=json"; or NULL. MAY_BE_SHORT allows "--form" too, if no other
 * option starts so. */
static const struct option_row *row_for(const char *word, unsigned subcommands, bool may_be_short)
{
    if (is_word(word, "-h"))
        word = "--help";
    if (!starts_with(word, "--"))
        return NULL;
    const char *name = word + strlen("--");
    size_t length = strcspn(name, "="), matches = 0;
    const struct option_row *match = NULL;
    for (const struct option_row *row = option_table; length && row->name; row++) {
        if (!(row->subcommands & subcommands) || strncmp(row->name, name, length) != 0)
            continue;
        if (!row->name[length])
            return row;
        match = row;
        matches++;
    }
    return may_be_short && matches == 1 ? match : NULL;
}

char **subcommand_skip_options(const struct subcommand *subcommand, char **words)
{
    while (looks_like_option(*words)) {
        const struct option_row *row = row_for(*words, subcommand->member, true);
        words += row && row->placeholder && !strchr(*words, '=') && words[1] ? 2 : 1;
    }
    return words;
}

static bool read_option(struct parser *parser)
{
    const char *word = *parser->words++, *equals = strchr(word, '=');
    int length = (int)strcspn(word, "=");
    const struct option_row *row = row_for(word, parser->subcommand->member, true);
    if (!row && row_for(word, FOR_ALL, false))
        return error_set(&parser->error, "%.*s belongs to another subcommand", length, word);
    if (!row)
        return error_set(&parser->error, "unknown option %s", word);
    if (equals && !row->placeholder)
        return error_set(&parser->error, "%.*s takes no value", length, word);
    if (!equals && row->placeholder && !*parser->words)
        return error_set(&parser->error, "%s needs a value", word);
    const char *value = equals ? equals + 1 : row->placeholder ? *parser->words++ : NULL;
    VEC_PUSH(parser->options.given, (struct given_option){.row = row, .value = value});
    return true;
}

static bool read_options(struct parser *parser)
{
    while (looks_like_option(*parser->words)) {
        if (!read_option(parser))
            return false;
    }
    return true;
}

static bool read_traces(struct parser *parser)
{
    for (;;) {
        if (!read_options(parser))
            return false;
        if (!*parser->words || is_word(*parser->words, "--"))
            break;
        VEC_PUSH(parser->options.traces, *parser->words++);
    }
    if (*parser->words && parser->subcommand->operands == TAKES_TRACES_OR_COMMAND)
        parser->options.command = parser->words + 1;
    else if (*parser->words)
        while (*++parser->words)
            VEC_PUSH(parser->options.traces, *parser->words);
    return true;
}

static bool read_subject(struct parser *parser)
{
    if (!read_options(parser))
        return false;
    if (parser->subcommand->operands == TAKES_SUBJECT_AND_COMMAND && *parser->words &&
        !is_word(*parser->words, "--"))
        parser->options.subject = *parser->words++;
    return true;
}

static bool read_command(struct parser *parser)
{
    if (!read_options(parser))
        return false;
    parser->words += is_word(*parser->words, "--");
    parser->options.command = *parser->words ? parser->words : NULL;
    return true;
}

static bool read_plain_form(struct parser *parser)
{
    enum operands operands = parser->subcommand->operands;
    if (operands == TAKES_TRACES || operands == TAKES_TRACES_OR_COMMAND)
        return read_traces(parser);
    if (!read_subject(parser) || !read_command(parser))
        return false;
    return operands != TAKES_NOTHING || !parser->options.command ||
           error_set(&parser->error, "takes no arguments, and got %s", *parser->options.command);
}

static void add_to_cargo(struct parser *parser, const char *word)
{
    if (!parser->cargo_command.count)
        VEC_PUSH(parser->cargo_command, arena_text(&parser->arena, "cargo"));
    VEC_PUSH(parser->cargo_command, arena_text(&parser->arena, word));
}

/* All the words that are left are cargo's. */
static void finish_cargo_command(struct parser *parser)
{
    while (*parser->words)
        add_to_cargo(parser, *parser->words++);
    add_to_cargo(parser, NULL);
    parser->options.command = parser->cargo_command.items;
}

static bool read_cargo_subcommand(struct parser *parser)
{
    if (!read_options(parser))
        return false;
    const char *first = *parser->words;
    bool may_be_trace = parser->subcommand->operands == TAKES_TRACES_OR_COMMAND;
    /* No subcommand of cargo's has a dot or a slash in its name, and a trace nearly always has. */
    if (is_word(first, "--") ||
        (first ? may_be_trace && first[0] != '+' && strpbrk(first, "./") : !may_be_trace))
        return read_plain_form(parser);
    if (!first)
        add_to_cargo(parser, "test");
    finish_cargo_command(parser);
    return true;
}

/* Whether WORDS are "--" and a command, and not cargo's own "--" and the tests' arguments. Those
 * may start with a filter, unless a subject has named the test already. */
static bool is_whole_command(const struct parser *parser, char **words)
{
    return is_word(words[0], "--") && words[1] &&
           (is_word(words[1], "cargo") || (parser->options.subject && words[1][0] != '-'));
}

static bool read_cargo_test(struct parser *parser)
{
    const struct subcommand *subcommand = parser->subcommand;
    bool wants_subject = subcommand->operands == TAKES_SUBJECT_AND_COMMAND;
    while (*parser->words && !is_word(*parser->words, "--")) {
        const char *word = *parser->words;
        if (row_for(word, subcommand->member, false)) {
            if (!read_option(parser))
                return false;
            continue;
        }
        parser->words++;
        if (wants_subject && !parser->options.subject) {
            /* Only cargo knows which of its options take a value. */
            if (looks_like_option(word))
                return error_set(&parser->error, "name the test before cargo's %s", word);
            parser->options.subject = word;
            continue;
        }
        if (!parser->cargo_command.count && !is_word(word, "test"))
            add_to_cargo(parser, "test");
        add_to_cargo(parser, word);
    }
    if (!parser->cargo_command.count && is_whole_command(parser, parser->words))
        return read_command(parser);
    if (!parser->cargo_command.count)
        add_to_cargo(parser, "test");
    finish_cargo_command(parser);
    return true;
}

static int print_help(const struct subcommand *subcommand, const char *name)
{
    printf("usage: %s %s\n", name, subcommand->usage);
    option_table_write_help(stdout, subcommand->member);
    printf("\nExit status: %s", subcommand->statuses);
    return finish_stdout(name, STATUS_CLEAN);
}

/* A mistake may lie in a setting, which the user did not type. */
static void tell_settings(struct parser *parser)
{
    const char *added = "";
    VEC_EACH (given, parser->options.given) {
        if (given->is_setting)
            added =
                arena_format(&parser->arena, "%s %s", added, option_word(&parser->arena, given));
    }
    if (*added)
        fprintf(stderr, "envrace: the settings in Cargo.toml added%s\n",
                inert_line(&parser->arena, added));
}

static int parse_and_run(struct parser *parser, enum cargo_form form)
{
    struct options *options = &parser->options;
    bool parsed = form == CARGO_TEST         ? read_cargo_test(parser)
                  : form == CARGO_SUBCOMMAND ? read_cargo_subcommand(parser)
                                             : read_plain_form(parser);
    if (options_have_flag(options, "help"))
        return print_help(parser->subcommand, options->name);
    if (options_have_flag(options, "version"))
        return print_version("envrace-report");
    if (!parsed)
        return complain(options->name, "%s; see %s --help", parser->error.message, options->name);
    if (!settings_add(options, parser->subcommand->member, &parser->arena, &parser->error))
        return complain("envrace", "%s", parser->error.message);
    int status = options_take_given(options, &parser->error)
                     ? parser->subcommand->run(options)
                     : complain(options->name, "%s", parser->error.message);
    if (status == STATUS_TROUBLE)
        tell_settings(parser);
    return status;
}

int subcommand_run(const struct subcommand *subcommand, const char *name, bool through_cargo,
                   char **words)
{
    struct parser parser = {.subcommand = subcommand, .words = words, .options.name = name};
    int status = parse_and_run(&parser, through_cargo ? subcommand->cargo_form : CARGO_PLAIN);
    VEC_FREE(parser.options.traces);
    VEC_FREE(parser.options.given);
    VEC_FREE(parser.options.baselines);
    VEC_FREE(parser.options.suppressions);
    VEC_FREE(parser.cargo_command);
    arena_free(&parser.arena);
    return status;
}
