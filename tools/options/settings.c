#include "options/settings.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/text_file.h"
#include "common/status.h"
#include "common/usage.h"
#include "launch/cargo_metadata.h"
#include "options/option_table.h"
#include "output/inert.h"

struct setting {
    const struct known_option *option;
    const json_t *value;
    const char *folder; /* of its manifest */
};

struct settings {
    const char *command;
    const char *current_folder;
    json_t *metadata;
    VEC(const struct known_option *) flags;
    VEC(struct setting) all;
    VEC(char *) arguments;
    struct arena arena;
};

static void read_flags(struct settings *settings, int argc, char **argv)
{
    /* The words before a command, whose options are its own: a test's name, or a race's id. */
    int own_words = strstr(" run fix ", settings->command)      ? 0
                    : strstr(" why replay ", settings->command) ? 1
                                                                : argc;
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (argv[at][0] != '-' && own_words-- == 0)
            return;
        const char *word = strcmp(argv[at], "-h") == 0 ? "--help" : argv[at];
        if (option_table_find(word))
            VEC_PUSH(settings->flags, option_table_find(word));
        at += option_table_takes_next(word);
    }
}

static bool has_flag(const struct settings *settings, const char *name)
{
    VEC_EACH (flag, settings->flags)
        if (strcmp((*flag)->name, name) == 0)
            return true;
    return false;
}

static struct setting *find_setting(const struct settings *settings, const char *name)
{
    VEC_EACH (setting, settings->all)
        if (strcmp(setting->option->name, name) == 0)
            return setting;
    return NULL;
}

/* Errs towards yes. A project that has no settings needs no cargo, and does not wait for one. */
static bool may_hold_settings(const char *manifest)
{
    static const char key[] = "(^|[^[:alnum:]_-])envrace[\"']?[ \t]*[].=]";
    struct error ignored;
    char *text = text_file_read(manifest, &ignored);
    regex_t pattern;
    bool found = text && strstr(text, "metadata");
    if (found && regcomp(&pattern, key, REG_EXTENDED | REG_NOSUB) == 0) {
        found = regexec(&pattern, text, 0, NULL, 0) == 0;
        regfree(&pattern);
    }
    free(text);
    return found;
}

static bool is_one_value(const struct known_option *option, const json_t *value)
{
    if (option->value == VALUE_NONE)
        return json_is_boolean(value);
    const char *text = json_string_value(value);
    return text ? *text : option->value == VALUE_WORD && json_is_number(value);
}

static bool check_value(const struct known_option *option, const json_t *value, const char *where,
                        struct error *error)
{
    static const char *const wanted[] = {[VALUE_NONE] = "true or false",
                                         [VALUE_WORD] = "a string or a number",
                                         [VALUE_PATH] = "a path in quotes"};
    bool fits = is_one_value(option, value);
    if (json_is_array(value) && option->value != VALUE_NONE && *option->commands) {
        fits = true;
        for (size_t i = 0; i < json_array_size(value); i++)
            fits &= is_one_value(option, json_array_get(value, i));
    }
    return fits || error_set(error, "%s: the setting `%s` takes %s", where, option->name,
                             wanted[option->value]);
}

static bool refuse_name(struct settings *settings, const char *name, const char *where,
                        struct error *error)
{
    const char *known = NULL;
    for (const struct known_option *option = option_table; option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return error_set(error, "%s: `%s` cannot be a setting; give --%s when it is wanted",
                             where, name, name);
        if (option->commands)
            known = known ? arena_format(&settings->arena, "%s, %s", known, option->name)
                          : option->name;
    }
    return error_set(error, "%s: unknown setting `%s`; the settings are %s", where, name, known);
}

/* OWNER is cargo's object for the workspace or a package. Its settings replace earlier ones. */
static bool take_table(struct settings *settings, const json_t *owner, const char *kind,
                       const char *manifest, struct error *error)
{
    json_t *table = json_object_get(json_object_get(owner, "metadata"), "envrace");
    const char *where = arena_format(&settings->arena, "%s: [%s.metadata.envrace]", manifest, kind);
    const char *folder =
        arena_format(&settings->arena, "%.*s", (int)(path_base(manifest) - manifest), manifest);
    if (table && !json_is_object(table))
        return error_set(error, "%s must be a table", where);
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at)) {
        const char *name = json_object_iter_key(at);
        struct setting setting = {option_table_find(arena_format(&settings->arena, "--%s", name)),
                                  json_object_iter_value(at), folder};
        if (!setting.option || !setting.option->commands || strcmp(setting.option->name, name) != 0)
            return refuse_name(settings, name, where, error);
        if (!check_value(setting.option, setting.value, where, error))
            return false;
        struct setting *earlier = find_setting(settings, name);
        if (earlier)
            *earlier = setting;
        else
            VEC_PUSH(settings->all, setting);
    }
    return true;
}

static bool read_settings(struct settings *settings, struct error *error)
{
    const char *folder = folders_find_upwards(&settings->arena, settings->current_folder,
                                              "Cargo.toml", may_hold_settings);
    if (!folder)
        return true;
    struct error cause;
    settings->metadata = cargo_metadata(&cause);
    if (!settings->metadata)
        return error_set(error,
                         "cannot read the settings in %s/Cargo.toml (ENVRACE_SETTINGS=0 does "
                         "without them): %s",
                         folder, cause.message);
    const char *root = arena_format(&settings->arena, "%s/Cargo.toml",
                                    cargo_metadata_text(settings->metadata, "workspace_root"));
    const json_t *package = cargo_metadata_package(settings->metadata, settings->current_folder);
    return take_table(settings, settings->metadata, "workspace", root, error) &&
           take_table(settings, package, "package", cargo_metadata_text(package, "manifest_path"),
                      error);
}

/*
 * A relative path starts at its manifest, and target/ is wherever cargo builds. Reports name the
 * path, so it is kept short where it can be.
 */
static const char *path_of(struct settings *settings, const struct setting *setting,
                           const char *path)
{
    if (path[0] == '/' || strcmp(path, "-") == 0)
        return path;
    const char *target = cargo_metadata_text(settings->metadata, "target_directory");
    const char *absolute =
        starts_with(path, "target/")
            ? arena_format(&settings->arena, "%s%s", target, path + strlen("target"))
            : arena_format(&settings->arena, "%s%s", setting->folder, path);
    const char *here = arena_format(&settings->arena, "%s/", settings->current_folder);
    return starts_with(absolute, here) ? absolute + strlen(here) : absolute;
}

static bool apply_trace(struct settings *settings, const struct setting *setting,
                        struct error *error)
{
    const char *chosen = getenv("ENVRACE_TRACE");
    if (chosen && *chosen)
        return true;
    const char *path = path_of(settings, setting, json_string_value(setting->value));
    setenv("ENVRACE_TRACE", path, 1);
    return strstr(" report pack replay ", settings->command) || folders_create_above(path, error);
}

static bool add_argument(struct settings *settings, const struct setting *setting,
                         const json_t *value, struct error *error)
{
    struct arena *arena = &settings->arena;
    const char *name = setting->option->name, *text = json_string_value(value);
    if (text && setting->option->value == VALUE_PATH)
        text = path_of(settings, setting, text);
    if (json_is_true(value))
        VEC_PUSH(settings->arguments, arena_format(arena, "--%s", name));
    else if (json_is_number(value))
        VEC_PUSH(settings->arguments,
                 arena_format(arena, "--%s=%.15g", name, json_number_value(value)));
    else if (text)
        VEC_PUSH(settings->arguments, arena_format(arena, "--%s=%s", name, text));
    /* A fresh checkout has no target/ yet. */
    return !text || strcmp(name, "output") != 0 || folders_create_above(text, error);
}

static bool is_overridden(const struct settings *settings, const struct setting *setting)
{
    const char *name = setting->option->name;
    if (has_flag(settings, name))
        return true;
    /* One format must not land in another's file. */
    if (strcmp(name, "output") == 0)
        return has_flag(settings, "format");
    if (strcmp(name, "format") == 0)
        return has_flag(settings, "output") && json_array_size(setting->value) > 1;
    /* These two read their own file, and a first baseline does not exist yet. */
    return strcmp(name, "baseline") == 0 &&
           (has_flag(settings, "write-baseline") || has_flag(settings, "prune-baseline"));
}

static bool apply_settings(struct settings *settings, struct error *error)
{
    VEC_EACH (setting, settings->all) {
        if (is_overridden(settings, setting))
            continue;
        if (strcmp(setting->option->name, "trace") == 0 && !apply_trace(settings, setting, error))
            return false;
        if (!strstr(setting->option->commands, settings->command))
            continue;
        bool added = add_argument(settings, setting, setting->value, error);
        for (size_t i = 0; added && i < json_array_size(setting->value); i++)
            added = add_argument(settings, setting, json_array_get(setting->value, i), error);
        if (!added)
            return false;
    }
    return true;
}

static bool wants_settings(const struct settings *settings)
{
    const char *choice = getenv("ENVRACE_SETTINGS");
    return !(choice && strcmp(choice, "0") == 0) && settings->current_folder &&
           !has_flag(settings, "help") && !has_flag(settings, "version");
}

static int run_command(struct settings *settings, int (*command)(int, char **), int argc,
                       char **argv)
{
    const char *added = "";
    for (size_t i = 1; i < settings->arguments.count; i++)
        added = arena_format(&settings->arena, "%s %s", added, settings->arguments.items[i]);
    for (int i = 1; i <= argc; i++)
        VEC_PUSH(settings->arguments, argv[i]);
    int status = command((int)settings->arguments.count - 1, settings->arguments.items);
    if (status == STATUS_TROUBLE && *added)
        fprintf(stderr, "envrace: the settings in Cargo.toml added%s\n",
                inert_line(&settings->arena, added));
    return status;
}

int settings_run(const char *name, int (*command)(int argc, char **argv), int argc, char **argv)
{
    char *current_folder = getcwd(NULL, 0);
    struct settings settings = {.current_folder = current_folder};
    settings.command = arena_format(&settings.arena, " %s ", name);
    VEC_PUSH(settings.arguments, argv[0]);
    read_flags(&settings, argc, argv);

    struct error error;
    bool ready = !wants_settings(&settings) ||
                 (read_settings(&settings, &error) && apply_settings(&settings, &error));
    int status = ready ? run_command(&settings, command, argc, argv)
                       : complain("envrace", "%s", error.message);
    json_decref(settings.metadata);
    VEC_FREE(settings.flags);
    VEC_FREE(settings.all);
    VEC_FREE(settings.arguments);
    arena_free(&settings.arena);
    free(current_folder);
    return status;
}
