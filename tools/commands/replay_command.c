#include "commands/replay_command.h"

#include <errno.h>
#include <unistd.h>
#include <wordexp.h>

typedef VEC(const char *) word_list;

static bool picks_targets(const char *word)
{
    static const char *const options[] = {"--lib",   "--bin",     "--test",       "--doc",
                                          "--bench", "--example", "--all-targets"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (starts_with(word, options[i]) && !starts_with(word, "--test-"))
            return true;
    }
    return false;
}

/* Doctests and other binaries have no part in it, and cargo need not say what it does. */
static void trim_cargo_test(const struct image *image, word_list *words)
{
    size_t test = words->count > 1 && words->items[1][0] == '+' ? 2 : 1;
    if (words->count <= test || strcmp(path_base(words->items[0]), "cargo") != 0 ||
        strcmp(words->items[test], "test") != 0 || !(image->host & HOST_LIBTEST))
        return;
    bool has_targets = false, has_verbosity = false;
    for (size_t i = test + 1; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
        const char *word = words->items[i];
        has_targets |= picks_targets(word);
        has_verbosity |= starts_with(word, "-v") || strcmp(word, "--verbose") == 0 ||
                         strcmp(word, "-q") == 0 || strcmp(word, "--quiet") == 0;
    }
    word_list trimmed = {0};
    for (size_t i = 0; i < words->count; i++) {
        VEC_PUSH(trimmed, words->items[i]);
        if (i == test && !has_verbosity)
            VEC_PUSH(trimmed, "--quiet");
        if (i == test && !has_targets)
            VEC_PUSH(trimmed, "--tests");
    }
    VEC_FREE(*words);
    *words = trimmed;
}

static const struct image *root_of(const struct model *model)
{
    VEC_EACH (image, model->images) {
        if ((*image)->record->head.flags & IMAGE_ROOT)
            return *image;
    }
    return NULL;
}

char *const *replay_command_restore(const struct image *image, struct error *error)
{
    static const char advice[] = "give it, as in `envrace replay ID -- cargo test`";
    struct arena *arena = &image->model->arena;
    const struct image *root = root_of(image->model);
    const char *line = root ? image_command(root->record) : "";
    /* The line is quoted for a shell, and has $NAME where that variable's value stood. */
    wordexp_t expanded = {0};
    if (!*line || strstr(line, "***") || wordexp(line, &expanded, WRDE_NOCMD | WRDE_UNDEF) != 0) {
        error_set(error, "the recorded command is not stored whole, as it held a value; %s",
                  advice);
        return NULL;
    }
    word_list words = {0};
    for (size_t i = 0; i < expanded.we_wordc; i++)
        VEC_PUSH(words, arena_text(arena, expanded.we_wordv[i]));
    wordfree(&expanded);
    trim_cargo_test(image, &words);
    VEC_PUSH(words, NULL);
    char *const *command = arena_copy(arena, words.items, words.count, sizeof *words.items);
    VEC_FREE(words);

    /* A trace from another machine is replayed where the user stands. */
    const char *folder = image_folder(root->record);
    if (chdir(folder) != 0 && errno != ENOENT) {
        error_set(error, "cannot go to %s, where the command ran: %s", folder, strerror(errno));
        return NULL;
    }
    return command;
}
