#include "runtime/record/command_line.h"

#include <string.h>

#include "trace/public_names.h"

enum {
    SHORTEST_EMBEDDED_SECRET = 8 /* a shorter value inside a word is there by chance */
};

static const char lost[] = "***";

/* One argument on its way into the line. */
struct word {
    struct text *text;
    const char *argument;
    char *const *environment;
    const char *folder;
    const bool *starts_value; /* by byte; most bytes of a line start none, and need no search */
    bool needs_quotes;
    bool in_quotes;
};

/* A variable whose value stands in an argument. */
struct match {
    const char *name;
    size_t name_length;
    size_t length;
};

static bool is_name_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= 'a' && byte <= 'z');
}

static size_t name_length_at(const char *text)
{
    size_t length = 0;
    while (is_name_byte(text[length]))
        length++;
    return length;
}

static bool needs_quotes(const char *argument)
{
    for (const char *byte = argument; *byte; byte++) {
        if (!is_name_byte(*byte) && !strchr("-./:=,+@%", *byte))
            return true;
    }
    return false;
}

static void set_quoted(struct word *word, bool quoted)
{
    text_add(word->text, word->in_quotes != quoted ? "'" : "");
    word->in_quotes = quoted;
}

static void add_literal(struct word *word, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        set_quoted(word, word->needs_quotes);
        if (bytes[i] == '\'')
            text_add(word->text, "'\\''");
        else
            text_add_bytes(word->text, bytes + i, 1);
    }
}

static void add_literal_text(struct word *word, const char *text)
{
    add_literal(word, text, strlen(text));
}

static void add_reference(struct word *word, const char *name, size_t length, const char *ending)
{
    if (name_length_at(name) != length || (*name >= '0' && *name <= '9')) {
        add_literal_text(word, lost);
        return;
    }
    set_quoted(word, false);
    text_add(word->text, "\"${");
    text_add_bytes(word->text, name, length);
    text_add(word->text, ending);
}

static const char *past_blanks(const char *text)
{
    while (*text && strchr(" \t\r\n", *text))
        text++;
    return text;
}

/* How much of TEXT is VALUE, less the blanks at its ends, which a shell may drop; else 0. */
static size_t value_length_at(const char *text, const char *value)
{
    if (text_starts_with(text, value))
        return strlen(value);
    value = past_blanks(value);
    size_t length = 0;
    while (value[length] && value[length] == text[length])
        length++;
    return *past_blanks(value + length) ? 0 : length;
}

/* As in `-pSECRET` too. */
static bool is_whole_token(const struct word *word, const char *start, size_t length)
{
    size_t before = (size_t)(start - word->argument);
    bool follows_flag = before >= 2 && start[-2] == '-' && (before == 2 || start[-3] == ' ');
    return (!before || !is_name_byte(start[-1]) || follows_flag) && !is_name_byte(start[length]);
}

static struct match secret_at(const struct word *word, const char *text)
{
    struct match longest = {0};
    if (!word->starts_value[(unsigned char)*text])
        return longest;
    for (char *const *entry = word->environment; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        size_t length = equals ? value_length_at(text, equals + 1) : 0;
        if (length > longest.length && length >= SHORTEST_INHERITED_SECRET &&
            (length >= SHORTEST_EMBEDDED_SECRET || is_whole_token(word, text, length)) &&
            !is_public_name(*entry, (size_t)(equals - *entry)) && !is_mere_setting(equals + 1) &&
            !leads_to_folder(equals + 1, word->folder))
            longest = (struct match){*entry, (size_t)(equals - *entry), length};
    }
    return longest;
}

/* The length of NAME, if TEXT begins a word with NAME= and the value is to be hidden; else 0. */
static size_t assigned_name_at(const struct word *word, const char *text)
{
    if (text > word->argument && !strchr(" \t\n;(&|\"'", text[-1]))
        return 0;
    size_t length = name_length_at(text);
    return text[length] == '=' && text[length + 1] && !is_public_name(text, length) ? length : 0;
}

/* Follow a script's quoting from AT to END, or for NULL to the word's end, and return where that
 * is. *QUOTE is the open quote, or 0. */
static const char *follow_quotes(const char *at, const char *end, char *quote)
{
    for (; *at && (end ? at < end : *quote || !strchr(" \t\n;&|<>)", *at)); at++) {
        if (*at == '\\' && *quote != '\'' && at[1])
            at++;
        else if (*quote ? *at == *quote : *at == '\'' || *at == '"')
            *quote = (char)(*quote ? '\0' : *at);
    }
    return at;
}

/* Past any of these, only a shell can tell where a word ends. */
static bool has_plain_quoting(const char *script)
{
    for (const char *at = script; *at; at++) {
        if (strchr("`#", *at) || text_starts_with(at, "<<") || text_starts_with(at, "$(") ||
            text_starts_with(at, "$'") || text_starts_with(at, "=(") ||
            (text_starts_with(at, "${") && at[2 + name_length_at(at + 2)] != '}'))
            return false;
    }
    return true;
}

/* The script's own shell expands this one. Returns what follows the value. */
static const char *add_script_value(struct word *word, const char *name, size_t length)
{
    if (!has_plain_quoting(word->argument)) {
        add_literal_text(word, lost);
        return name + strlen(name);
    }
    char quote = '\0';
    const char *value = follow_quotes(word->argument, name + length + 1, &quote);
    add_literal(word, &quote, quote != '\0');
    add_literal_text(word, "\"${");
    add_literal(word, name, length);
    add_literal_text(word, "?}\"");
    return follow_quotes(value, NULL, &quote);
}

/* The value is all the rest of the argument. */
static const char *add_argument_value(struct word *word, const char *name, size_t length)
{
    const char *value = name + length + 1;
    struct match secret = secret_at(word, value);
    if (secret.length && !value[secret.length])
        add_reference(word, secret.name, secret.name_length, "}\"");
    else
        add_reference(word, name, length, "?}\"");
    return value + strlen(value);
}

static void add_argument(struct word *word, bool is_script)
{
    text_add(word->text, *word->argument ? "" : "''");
    for (const char *rest = word->argument; *rest && !word->text->cut;) {
        struct match secret = secret_at(word, rest);
        size_t name = assigned_name_at(word, rest);
        if (secret.length) {
            add_reference(word, secret.name, secret.name_length, "}\"");
            rest += secret.length;
        } else if (name) {
            word->needs_quotes |= is_script;
            add_literal(word, rest, name + 1);
            rest = is_script ? add_script_value(word, rest, name)
                             : add_argument_value(word, rest, name);
        } else {
            add_literal(word, rest++, 1);
        }
    }
    set_quoted(word, false);
}

/* -c, or the likes of -ec. */
static bool precedes_script(const char *argument)
{
    size_t letters = *argument == '-' ? name_length_at(argument + 1) : 0;
    return letters && !argument[letters + 1] && argument[letters] == 'c';
}

static bool is_shell(const char *argument)
{
    return text_is_one_of(text_base_name(argument), "sh bash dash zsh ksh");
}

void command_line_describe(struct text *text, char *const *arguments, char *const *environment)
{
    const char *folder = "";
    bool starts_value[UINT8_MAX + 1] = {false};
    for (char *const *entry = environment; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '='), *value = equals ? equals + 1 : "";
        folder = text_starts_with(*entry, "PWD=") ? value : folder;
        if (!equals || is_public_name(*entry, (size_t)(equals - *entry)))
            continue;
        starts_value[(unsigned char)*value] = true;
        starts_value[(unsigned char)*past_blanks(value)] = true;
    }
    bool in_shell = false;
    for (char *const *argument = arguments; *argument && !text->cut; argument++) {
        bool is_program = argument == arguments;
        struct word word = {text,   *argument,    is_program ? NULL : environment,
                            folder, starts_value, needs_quotes(*argument),
                            false};
        text_add(text, is_program ? "" : " ");
        add_argument(&word, in_shell && precedes_script(argument[-1]));
        in_shell |= is_shell(*argument);
    }
    if (text->cut && text->length >= strlen(lost))
        memcpy(text->bytes + text->length - strlen(lost), lost, strlen(lost) + 1);
}
