#include "analysis/hosts/cargo_config.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "trace/word_list.h"

enum {
    LARGEST_FILE = 1 << 20,
    MOST_FILES = 32 /* with those that are included, which may form a circle */
};

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool are_same(const char *one, const char *other)
{
    struct stat a, b;
    return one && other && stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Where both names exist, cargo takes the older one. */
static void add_file(struct arena *arena, cargo_config_list *files, const char *in, bool is_users)
{
    const char *path = arena_format(arena, "%s/config", in);
    path = is_file(path) ? path : arena_format(arena, "%s.toml", path);
    if (is_file(path))
        VEC_PUSH(*files, (struct cargo_config){path, is_users});
}

cargo_config_list cargo_config_files(struct arena *arena, const char *folder, const char *home,
                                     const char *cargo_home)
{
    cargo_config_list files = {0};
    const char *usual_home = home ? arena_format(arena, "%s/.cargo", home) : NULL;
    cargo_home = cargo_home && *cargo_home ? cargo_home : usual_home;
    char *above = arena_text(arena, folder);
    for (char *slash = above; slash;) {
        const char *in = arena_format(arena, "%s/.cargo", above);
        /* CI jobs often put cargo's home into the checkout, to cache it. */
        add_file(arena, &files, in,
                 (are_same(in, cargo_home) || are_same(in, usual_home)) &&
                     !is_file(arena_format(arena, "%s/Cargo.toml", above)));
        slash = strrchr(above, '/');
        if (slash)
            *slash = '\0';
    }
    if (cargo_home)
        add_file(arena, &files, cargo_home, true);
    return files;
}

const char *cargo_config_text(struct arena *arena, const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return "";
    size_t size = status.st_size < LARGEST_FILE ? (size_t)status.st_size : LARGEST_FILE;
    char *text = arena_allocate(arena, size + 1, 1);
    text[fread(text, 1, size, file)] = '\0';
    fclose(file);
    return text;
}

/*
 * Cargo has accepted the file, so it need not be parsed. Without comments, quotes and punctuation,
 * a setting is the same few words however TOML nests it.
 */
struct word {
    const char *text;
    bool is_value;     /* it follows "=" */
    bool opens_header; /* it is the first word of a table's header */
    bool in_array;
};

typedef VEC(struct word) word_list;

static bool is_bare(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static const char *read_word(struct arena *arena, const char *at, struct word *word)
{
    size_t quotes = is_bare(*at) ? 0 : at[1] == *at && at[2] == *at ? 3 : 1;
    const char *end = at + quotes;
    while (quotes ? *end && strncmp(end, at, quotes) != 0 : is_bare(*end))
        end += *at == '"' && *end == '\\' && end[1] ? 2 : 1;
    word->text = arena_format(arena, "%.*s", (int)(end - at - (ptrdiff_t)quotes), at + quotes);
    return *end ? end + quotes : end;
}

static word_list words_of(struct arena *arena, const char *at)
{
    word_list words = {0};
    struct word next = {0};
    bool in_header = false;
    for (int depth = 0; *at;) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (is_bare(*at) || *at == '"' || *at == '\'') {
            at = read_word(arena, at, &next);
            next.in_array = depth && !in_header;
            VEC_PUSH(words, next);
            next = (struct word){0};
        } else {
            if (*at == '[' && !depth)
                next.opens_header = in_header = !next.is_value;
            next.is_value = *at == '=' || (next.is_value && isspace((unsigned char)*at));
            depth += (*at == '[') - (*at == ']');
            at++;
        }
    }
    return words;
}

static bool is_key(const struct word *word, const char *key)
{
    return !word->is_value && strcmp(word->text, key) == 0;
}

/* NAME = "1", or NAME and later value = "1". */
static const char *variable_in(const word_list *words, const char *name)
{
    bool in_env = false, in_variable = false;
    for (size_t i = 0; i + 1 < words->count; i++) {
        const struct word *word = &words->items[i], *next = word + 1;
        in_env = is_key(word, "env") || (in_env && !word->opens_header);
        in_variable |= in_env && is_key(word, name);
        if (in_variable && next->is_value && (is_key(word, name) || is_key(word, "value")))
            return next->text;
    }
    return NULL;
}

typedef VEC(const char *) path_list;

static void add_included(struct arena *arena, const word_list *words, const char *path,
                         path_list *files)
{
    bool in_include = false;
    VEC_EACH (word, *words) {
        in_include = is_key(word, "include") || (in_include && !word->opens_header);
        const char *ending = strrchr(word->text, '.');
        int folder = *word->text == '/' ? 0 : (int)(path_base(path) - path);
        if (in_include && ending && strcmp(ending, ".toml") == 0)
            VEC_PUSH(*files, arena_format(arena, "%.*s%s", folder, path, word->text));
    }
}

const char *cargo_config_variable(struct arena *arena, const char *path, const char *name)
{
    /* A file wins over those that it includes, and of these the last wins. */
    path_list waiting = {0};
    VEC_PUSH(waiting, path);
    const char *value = NULL;
    for (int files = 0; !value && waiting.count && files < MOST_FILES; files++) {
        path = waiting.items[--waiting.count];
        word_list words = words_of(arena, cargo_config_text(arena, path));
        value = variable_in(&words, name);
        add_included(arena, &words, path, &waiting);
        VEC_FREE(words);
    }
    VEC_FREE(waiting);
    return value;
}

cargo_target_list cargo_config_runner_targets(struct arena *arena, const char *text)
{
    cargo_target_list targets = {0};
    word_list words = words_of(arena, text);
    const char *owner = "";
    VEC_EACH (word, words) {
        if (word->is_value || word->in_array)
            continue;
        if (is_key(word, "runner"))
            VEC_PUSH(targets, owner);
        else if (!text_is_one_of(word->text, "linker ar rustflags rustdocflags"))
            owner = word->text;
    }
    VEC_FREE(words);
    return targets;
}
